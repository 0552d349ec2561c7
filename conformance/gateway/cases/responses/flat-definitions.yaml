title: A flat function tool is offered, and can be named in tool_choice
requirements: [CC-42]
apis: [responses]
stream: false
steps:
  - ask: { tools: [list_tables], tool_choice: list_tables }
    say: [{ name: list_tables, arguments: {} }]
    expect: { prompt: { $contains: list_tables }, calls: [{ name: list_tables }] }
