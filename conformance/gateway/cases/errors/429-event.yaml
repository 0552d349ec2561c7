title: A rate limit in a v1 error event is reported as worth retrying
requirements: [TB-28, CC-10]
protocols: [v1]
stream: false
steps:
  - tape: error-429-event
    expect: { outcome: error, retried: true }
