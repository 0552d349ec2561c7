title: A response has the fields that clients read
requirements: [CC-44, CC-50]
apis: [responses]
steps:
  - expect: { finish: stop }
