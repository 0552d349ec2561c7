title: A rate limit is reported as worth retrying
requirements: [TB-28, CC-10]
stream: false
steps:
  - tape: error-429
    expect: { outcome: error, retried: true }
