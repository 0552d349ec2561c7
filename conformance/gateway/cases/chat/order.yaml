title: A stream has one role, one finish reason and [DONE], also around Tabbit's own tools
requirements: [CC-35, CC-37]
apis: [chat]
stream: true
splits: [whole]
steps:
  - expect: { finish: stop }
  - tape: vendor-tool
  - tape: thinking
