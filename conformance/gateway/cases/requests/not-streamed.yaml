title: Without a stream field, or with it false, the answer is one JSON document
requirements: [CC-4]
stream: false
steps:
  - ask: { stream: false }
  - ask: { without: [stream] }
    expect: { text: { $counts_to: 30 } }
