title: An outdated version is named, and not reported as worth retrying
requirements: [TB-28, CC-10]
stream: false
steps:
  - tape: error-493
    expect: { outcome: error, retried: false, raw: { $matches: '\b493\b' } }
