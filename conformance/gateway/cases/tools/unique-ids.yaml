title: The same call in another turn has another id
requirements: [CC-7]
stream: false
steps:
  - name: first
    ask: { tools: [list_tables] }
    say: [{ name: list_tables, arguments: {} }]
  - ask: { tools: [list_tables] }
    say: [{ name: list_tables, arguments: {} }]
    expect: { calls: [{ id: { $not: "${first.calls.0.id}" } }] }
