title: A paused run is not a finished one
requirements: [TB-25]
protocols: [v3]
steps:
  - tape: paused
    expect: { outcome: error }
