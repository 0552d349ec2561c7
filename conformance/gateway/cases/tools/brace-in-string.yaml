title: Braces and quotes inside a string do not end the arguments
requirements: [CC-22]
splits: [character]
steps:
  - ask: { tools: [read_file] }
    say: [{ name: read_file, arguments: { path: 'x}y"}}\' } }]
    expect: { calls: [{ arguments: { path: 'x}y"}}\' } }] }
