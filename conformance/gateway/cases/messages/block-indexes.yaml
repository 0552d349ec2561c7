title: Thinking, text and a call are numbered with no gap, and the call gets its input
requirements: [CC-59, CC-60, CC-61]
apis: [messages]
stream: true
splits: [whole, character]
steps:
  - ask: { tools: [read_file], reasoning: true }
    tape: thinking
    script: [{ thinking: [Hm.], say: ["Looking.\n", { name: read_file, arguments: { path: a } }] }]
    expect: { calls: [{ arguments: { path: a } }], finish: tool_calls }
