title: Text before a call is kept
requirements: [CC-22]
splits: [character]
steps:
  - ask: { tools: [read_file] }
    say: ["Let me look.\n", { name: read_file, arguments: { path: a } }]
    expect: { text: { $trimmed: Let me look. }, calls: [{ arguments: { path: a } }] }
