title: Text that only begins like a marker is delivered, even at the very end
requirements: [CC-22]
splits: [character]
steps:
  - ask: { tools: [read_file] }
    say: ["If a < b, use <div> or <to", "ol>. Last: <"]
    expect: { text: "If a < b, use <div> or <tool>. Last: <", calls: [] }
