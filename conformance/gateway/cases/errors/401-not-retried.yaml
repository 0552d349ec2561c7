title: A lost login is not reported as worth retrying
requirements: [TB-28, CC-10]
stream: false
steps:
  - tape: error-401
    expect: { outcome: error, retried: false }
