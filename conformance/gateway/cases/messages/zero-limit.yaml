title: max_tokens may be 0
requirements: [CC-55.1]
apis: [messages]
steps:
  - ask: { max_tokens: 0 }
