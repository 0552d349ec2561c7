title: No chunk without choices is sent unless usage was asked for
requirements: [CC-38.1]
apis: [chat]
stream: true
steps:
  - expect: { usage: null }
  - ask: { usage: true }
