title: background and conversation are refused rather than ignored
requirements: [CC-52.1]
apis: [responses]
stream: false
steps:
  - ask: { with: { background: true } }
    expect: { status: 400, submits: 0 }
  - ask: { with: { conversation: conv_1 } }
    expect: { status: 400, submits: 0 }
