title: Chat takes `tool_choice` as an object with only a type
requirements: [AG-14]
apis: [chat]
stream: false
steps:
  - ask: { tools: [read_file], with: { tool_choice: { type: auto } } }
    expect: { text: { $counts_to: 30 } }
