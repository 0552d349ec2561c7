title: A 492 under status 429 reaches the client as an error
requirements: [TB-27]
steps:
  - tape: error-492
    expect: { outcome: error }
