title: A request that Tabbit finds invalid is an error
requirements: [TB-27]
stream: false
steps:
  - tape: error-422
    expect: { outcome: error }
