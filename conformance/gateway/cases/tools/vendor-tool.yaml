title: Tabbit's own tools are not taken for the client's
requirements: [TB-26]
steps:
  - ask: { tools: [read_file] }
    tape: vendor-tool
    expect: { calls: [], text: { $counts_to: 30 } }
