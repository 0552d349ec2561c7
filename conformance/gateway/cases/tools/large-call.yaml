title: A call of 100,000 characters arrives whole
requirements: [CC-23]
apis: [chat]
steps:
  - ask: { tools: [write_file] }
    say: [{ name: write_file, arguments: { path: a, content: "${repeat 10000 some text;}" } }]
    expect: { calls: [{ arguments: { content: "${repeat 10000 some text;}" } }] }
