title: With a call required, prose is not a success
requirements: [CC-25]
steps:
  - ask: { tools: [read_file], tool_choice: required }
    say: [I would rather not.]
    expect: { outcome: error }
