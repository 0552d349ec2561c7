title: Two calls arrive as two, in order, with no markup between them
requirements: [CC-21, CC-22, CC-7]
splits: [whole, character]
steps:
  - ask: { tools: [read_file] }
    say: [{ name: read_file, arguments: { path: a } }, { name: read_file, arguments: { path: b } }]
    expect:
      calls: [{ arguments: { path: a } }, { arguments: { path: b } }]
      text: { $trimmed: "" }
      ids: { $distinct: true }
