title: All chunks share one time and model, and each has a finish_reason
requirements: [CC-34.1]
apis: [chat]
stream: true
steps:
  - expect: { finish: stop }
