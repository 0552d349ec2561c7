title: A failed stream has an error frame and no finish reason
requirements: [CC-39]
apis: [chat]
stream: true
steps:
  - tape: failed
    expect: { error: { message: { $matches: . } } }
