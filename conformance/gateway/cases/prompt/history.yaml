title: The system prompt and all ten messages reach the model, the history in order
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
      # The system prompt and the question may stand before the history or after it.
      prompt:
        $contains: [ALPHA, JULIET]
        $in_order: [BRAVO, CHARLIE, DELTA, ECHO, FOXTROT, GOLF, HOTEL, INDIA]
