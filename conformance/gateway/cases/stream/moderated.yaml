title: A turn that moderation blocked is an error
requirements: [TB-25]
protocols: [v1]
steps:
  - tape: risky
    expect: { outcome: error }
