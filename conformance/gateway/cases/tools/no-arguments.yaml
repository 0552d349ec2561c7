title: A call that takes nothing has the arguments {}
requirements: [CC-23]
steps:
  - ask: { tools: [list_tables] }
    say: [{ name: list_tables, arguments: {} }]
    expect: { calls: [{ name: list_tables, arguments: { $exactly: {} } }] }
