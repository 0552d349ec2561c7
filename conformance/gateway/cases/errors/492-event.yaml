title: A 492 in an error event, under status 200, is an error and not an empty answer
requirements: [TB-27]
splits: [whole]
steps:
  - tape: error-492-event
    expect: { outcome: error, finish: null }
