title: A v1 frame with no event line is text, as it is to Tabbit's own client
requirements: [TB-23]
protocols: [v1]
steps:
  - tape: unnamed-events
    expect: { text: { $counts_to: 30 } }
