title: Only [DONE] follows an error frame
requirements: [CC-39.1]
apis: [chat]
stream: true
steps:
  - tape: failed
    expect: { outcome: error }
