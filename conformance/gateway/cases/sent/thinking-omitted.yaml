title: Thinking whose display is omitted is not sent
requirements: [AG-17]
apis: [messages]
steps:
  - ask: { with: { thinking: { type: adaptive, display: omitted } } }
    script: [{ thinking: [PRIVATE], say: [OK] }]
    expect: { text: OK, raw: { $lacks: PRIVATE } }
