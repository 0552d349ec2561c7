title: A byte order mark before the first event is dropped
requirements: [TB-23]
protocols: [v1]
steps:
  - tape: bom
    expect: { text: { $counts_to: 30 } }
