title: A field with no space after its colon is read
requirements: [TB-23]
steps:
  - tape: no-space
    expect: { text: { $counts_to: 30 } }
