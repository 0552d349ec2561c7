title: With tool choice none, no call is sent even if the model writes one
requirements: [CC-25]
steps:
  - ask: { tools: [read_file], tool_choice: none }
    script: [{ say: [{ name: read_file, arguments: { path: a } }] }, { say: [I cannot look.] }]
    expect: { outcome: { $any: [answer, error] }, calls: [] }
