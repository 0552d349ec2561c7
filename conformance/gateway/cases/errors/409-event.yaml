title: A 409 in a v1 error event is an error
requirements: [TB-27]
apis: [chat]
protocols: [v1]
steps:
  - tape: error-409-event
    expect: { outcome: error }
