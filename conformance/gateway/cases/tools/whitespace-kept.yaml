title: A string keeps its leading and trailing white space, and its line ends
requirements: [CC-23]
steps:
  - ask: { tools: [write_file] }
    say: [{ name: write_file, arguments: { path: a, content: "  go()\r\n\t雨 🐇,}\n" } }]
    expect: { calls: [{ arguments: { content: "  go()\r\n\t雨 🐇,}\n" } }] }
