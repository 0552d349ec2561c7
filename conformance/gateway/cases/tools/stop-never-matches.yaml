title: A stop string that never matches leaves a call as it was
requirements: [CC-21]
apis: [chat, messages]
splits: [character]
steps:
  - ask: { tools: [read_file], stop: [ZZZ] }
    say: [{ name: read_file, arguments: { path: Z.ZZ } }]
    expect: { calls: [{ arguments: { path: Z.ZZ } }] }
