title: A premium model's 492 in a v1 event is not reported as worth retrying
requirements: [TB-28, CC-10]
protocols: [v1]
stream: false
steps:
  - tape: error-premium-event
    expect: { outcome: error, retried: false, raw: { $matches: '\b492\b' } }
