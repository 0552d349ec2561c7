# Habits of models that are given a conversation as plain text.

- id: GW-21
  level: POLICY
  evidence: ours
  text: >-
    When the model goes on after a call to make up its result, that result and all that follows it
    are dropped.

- id: GW-22
  level: POLICY
  evidence: ours
  text: >-
    A call in another syntax is delivered or asked for again, and a code fence that is never closed
    hides no call. Neither is passed off as a final answer.
