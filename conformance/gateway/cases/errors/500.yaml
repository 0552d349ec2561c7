title: A server error upstream reaches the client as an error
requirements: [TB-27]
steps:
  - tape: error-500
    expect: { outcome: error }
