title: Comments and unknown events are passed over
requirements: [TB-23]
steps:
  - tape: comments
    expect: { text: { $counts_to: 30 } }
