# What a case of the user's own cites when it names no requirement.

- id: LOCAL
  level: MUST
  evidence: local
  text: >-
    The gateway does what a case of its author's expects.
  no_case: >-
    Its cases come from `--cases`.
