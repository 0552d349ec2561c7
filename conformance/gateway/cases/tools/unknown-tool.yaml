title: A call of a tool that was not offered is not sent
requirements: [CC-23]
steps:
  - ask: { tools: [read_file] }
    say: [{ name: format_disk, arguments: {} }]
    expect: { outcome: { $any: [answer, error] }, calls: [] }
