title: Naming a tool that was not offered is a 400
requirements: [CC-30.1]
stream: false
steps:
  - ask: { tools: [read_file], tool_choice: list_tables }
    expect: { status: 400, submits: 0 }
