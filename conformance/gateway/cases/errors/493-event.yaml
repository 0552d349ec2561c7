title: A 493 in a v1 error event is an error and not an empty answer
requirements: [TB-27]
protocols: [v1]
steps:
  - tape: error-493-event
    expect: { outcome: error, finish: null }
