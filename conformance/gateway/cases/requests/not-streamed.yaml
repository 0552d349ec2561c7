title: Without a stream field, or with it false, the answer is one JSON document
requirements: [CC-4]
stream: false
steps:
  - expect: { text: { $counts_to: 30 } }
  - ask: { with: { stream: false } }
