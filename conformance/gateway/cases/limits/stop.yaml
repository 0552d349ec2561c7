title: Output ends before a stop string that is split between deltas
requirements: [CC-19]
apis: [chat, messages]
needs: [stop]
splits: [character]
steps:
  - ask: { stop: [HALT, NEVER] }
    say: [one HA, LT two]
    expect: { text: "one ", finish: stop }
