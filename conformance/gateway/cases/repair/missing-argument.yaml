title: A call without a required argument is asked for again
requirements: [GW-6]
steps:
  - ask: { tools: [write_file] }
    script:
      - say: [{ name: write_file, arguments: { path: a } }]
      - say: [{ name: write_file, arguments: { path: a, content: b } }]
    expect: { calls: [{ arguments: { content: b } }], submits: 2, sessions: 1 }
