title: A call of an unknown tool is asked for again, and the model is told which was wrong
requirements: [GW-6]
stream: false
steps:
  - ask: { tools: [read_file] }
    script:
      - say: [{ name: open_file, arguments: { path: a } }]
      - say: [{ name: read_file, arguments: { path: a } }]
    expect: { calls: [{ name: read_file }], sessions: 1, turns: [{}, { prompt: { $contains: open_file } }] }
