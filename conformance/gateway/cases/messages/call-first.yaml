title: A call with no text before it takes the next free index
requirements: [CC-59, CC-60]
apis: [messages]
stream: true
steps:
  - ask: { tools: [read_file] }
    say: [{ name: read_file, arguments: { path: a } }]
    expect: { calls: [{ arguments: { path: a } }] }
