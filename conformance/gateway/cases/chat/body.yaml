title: A completion has the fields that clients read
requirements: [CC-33, CC-37]
apis: [chat]
stream: false
steps:
  - expect: { finish: stop }
