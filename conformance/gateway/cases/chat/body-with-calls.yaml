title: A completion's calls have ids, names and arguments as text
requirements: [CC-33, CC-37]
apis: [chat]
stream: false
steps:
  - ask: { tools: [read_file] }
    say: [{ name: read_file, arguments: { path: a } }]
    expect: { finish: tool_calls }
