title: A dropped upstream connection is an error that the client can read
requirements: [CC-12]
steps:
  - tape: reset
    expect: { outcome: error, finish: null }
