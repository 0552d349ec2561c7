title: The stop reason names the string that matched
requirements: [CC-61]
apis: [messages]
stream: true
needs: [stop]
steps:
  - ask: { stop: [NEVER, HALT] }
    say: [one HALT two]
    expect: { events: { $some: { delta: { stop_reason: stop_sequence, stop_sequence: HALT } } } }
