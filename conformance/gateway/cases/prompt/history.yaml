title: The system prompt and all ten messages reach the model, in order
requirements: [TB-16]
stream: false
steps:
  - ask:
      system: Obey ALPHA.
      history:
        - user: Say BRAVO.
        - assistant: Said CHARLIE.
        - user: Say DELTA.
        - assistant: Said ECHO.
        - user: Say FOXTROT.
        - assistant: Said GOLF.
        - user: Say HOTEL.
        - assistant: Said INDIA.
      user: Say JULIET.
    expect:
      prompt: { $in_order: [ALPHA, BRAVO, CHARLIE, DELTA, ECHO, FOXTROT, GOLF, HOTEL, INDIA, JULIET] }
