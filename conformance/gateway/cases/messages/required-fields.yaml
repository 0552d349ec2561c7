title: A request without max_tokens or model is a 400
requirements: [CC-55.1]
apis: [messages]
stream: false
steps:
  - ask: { without: [max_tokens] }
    expect: { status: 400, submits: 0 }
  - ask: { without: [model] }
    expect: { status: 400, submits: 0 }
