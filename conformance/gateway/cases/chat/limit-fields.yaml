title: Both names for the output limit are accepted, and stop as a string or a list
requirements: [CC-31]
apis: [chat]
stream: false
steps:
  - ask: { max_tokens: 4096, stop: [AAA, BBB, CCC, DDD] }
  - ask: { with: { max_completion_tokens: 4096, stop: AAA } }
