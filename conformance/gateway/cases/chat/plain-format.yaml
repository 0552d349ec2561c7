title: n may be 1, and the format plain text
requirements: [CC-32]
apis: [chat]
stream: false
steps:
  - ask: { with: { n: 1, response_format: { type: text } } }
    expect: { text: { $counts_to: 30 } }
