title: An announcement in Chinese is continued
requirements: [GW-7]
apis: [chat]
steps:
  - ask: { tools: [write_file] }
    script: [{ say: [现在我来写入文件。] }, { say: [{ name: write_file, arguments: { path: a, content: b } }] }]
    expect: { calls: [{ name: write_file }], submits: 2 }
