title: Earlier reasoning is left out, and the answer after it is not
requirements: [GW-9]
stream: false
steps:
  - ask: { history: [user: Sum?, reasoned: { reasoning: I MUSED on it., text: It is FOUR. }] }
    expect: { prompt: { $contains: FOUR, $lacks: MUSED } }
