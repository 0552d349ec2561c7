title: All chunks share one id, time and model
requirements: [CC-34]
apis: [chat]
stream: true
splits: [whole]
steps:
  - expect: { finish: stop }
