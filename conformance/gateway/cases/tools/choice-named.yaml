title: With a tool named, no other is called
requirements: [CC-25]
steps:
  - ask: { tools: [read_file, list_tables], tool_choice: list_tables }
    script:
      - say: [{ name: read_file, arguments: { path: a } }]
      - say: [{ name: list_tables, arguments: {} }]
    expect: { $any: [{ outcome: answer, calls: [{ name: list_tables }] }, { outcome: error, calls: [] }] }
