title: A reply that only announces its next step is continued
requirements: [GW-7]
steps:
  - ask: { tools: [write_file] }
    script:
      - say: [Now I will write the file.]
      - say: [{ name: write_file, arguments: { path: a, content: b } }]
    expect: { calls: [{ name: write_file }], submits: 2, sessions: 1 }
