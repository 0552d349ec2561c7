title: A run whose stream breaks for good is not submitted again
requirements: [TB-32]
protocols: [v3]
stream: false
steps:
  - tape: cut
    expect: { outcome: error, submits: 1 }
