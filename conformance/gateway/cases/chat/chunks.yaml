title: Chunks have the fields that clients read, and share one id
requirements: [CC-34]
apis: [chat]
stream: true
splits: [whole]
steps:
  - expect: { finish: stop }
