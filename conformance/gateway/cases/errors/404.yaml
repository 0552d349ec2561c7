title: A session that Tabbit no longer knows is an error
requirements: [TB-27]
stream: false
steps:
  - tape: error-404
    expect: { outcome: error }
