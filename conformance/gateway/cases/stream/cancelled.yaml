title: A turn that was cancelled upstream is an error
requirements: [TB-25]
steps:
  - tape: cancelled
    expect: { outcome: error }
