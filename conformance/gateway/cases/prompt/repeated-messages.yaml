title: A message that repeats an earlier one is not dropped
requirements: [TB-16]
stream: false
steps:
  - ask:
      history:
        - user: Say ALPHA.
        - assistant: Said BRAVO.
        - user: Say ALPHA.
        - assistant: Said BRAVO.
      user: Say CHARLIE.
    expect: { prompt: { $in_order: [ALPHA, BRAVO, ALPHA, BRAVO], $contains: CHARLIE } }
