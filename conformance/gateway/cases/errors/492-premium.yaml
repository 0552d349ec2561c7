title: A premium model's 492 is named, and not reported as worth retrying
requirements: [TB-28, CC-10]
stream: false
steps:
  - tape: error-premium
    expect: { outcome: error, retried: false, raw: { $matches: '\b492\b' } }
