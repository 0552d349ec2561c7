title: Calls after text are indexed from 0, and each is named once
requirements: [CC-36, CC-37]
apis: [chat]
stream: true
splits: [character]
steps:
  - ask: { tools: [read_file] }
    say: ["Two files.\n", { name: read_file, arguments: { path: a } }, { name: read_file, arguments: { path: b } }]
    expect: { calls: { $length: 2 }, finish: tool_calls }
