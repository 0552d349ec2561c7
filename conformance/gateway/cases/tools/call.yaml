title: A call arrives as a call, however it is cut up
requirements: [CC-23, CC-21]
splits: [whole, byte, character]
steps:
  - ask: { tools: [read_file] }
    say: [{ name: read_file, arguments: { path: a.txt } }]
    expect:
      calls: [{ name: read_file, arguments: { $exactly: { path: a.txt } } }]
      text: { $trimmed: "" }
      finish: tool_calls
