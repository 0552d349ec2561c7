title: With parallel calls off, only the first of three is sent
requirements: [CC-25]
steps:
  - ask: { tools: [read_file], parallel_calls: false }
    say:
      - { name: read_file, arguments: { path: a } }
      - { name: read_file, arguments: { path: b } }
      - { name: read_file, arguments: { path: c } }
    expect: { calls: [{ arguments: { path: a } }], text: { $trimmed: "" } }
