title: Usage comes in the last chunk when it is asked for
requirements: [CC-38]
apis: [chat]
stream: true
needs: [usage]
steps:
  - ask: { usage: true }
    expect: { usage: { input: { $min: 0 }, output: { $min: 0 } } }
