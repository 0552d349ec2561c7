title: Data that is spread over several lines is joined
requirements: [TB-23]
steps:
  - tape: multiline-data
    expect: { text: { $counts_to: 30 } }
