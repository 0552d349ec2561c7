title: With a call required, a call is delivered
requirements: [CC-25]
stream: false
steps:
  - ask: { tools: [read_file], tool_choice: required }
    say: [{ name: read_file, arguments: { path: a } }]
    expect: { calls: [{ name: read_file }] }
