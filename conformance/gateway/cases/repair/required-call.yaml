title: Prose where a call is required is asked for again
requirements: [GW-6]
steps:
  - ask: { tools: [read_file], tool_choice: required }
    script: [{ say: [I would rather not.] }, { say: [{ name: read_file, arguments: { path: a } }] }]
    expect: { calls: [{ name: read_file }], submits: 2, sessions: 1 }
