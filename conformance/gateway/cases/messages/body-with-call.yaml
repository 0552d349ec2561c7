title: The input of a tool_use block is an object
requirements: [CC-57]
apis: [messages]
stream: false
steps:
  - ask: { tools: [read_file] }
    say: [{ name: read_file, arguments: { path: a } }]
    expect: { body: { stop_reason: tool_use, content: { $last: { type: tool_use, input: { path: a } } } } }
