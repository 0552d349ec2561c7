title: Events are named and numbered, and an error event has all its fields
requirements: [CC-46.1, CC-51.1]
apis: [responses]
stream: true
steps:
  - expect: { finish: stop }
  - tape: failed
    expect: { outcome: { $not: open } }
