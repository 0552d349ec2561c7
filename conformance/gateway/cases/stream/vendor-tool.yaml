title: The text after one of Tabbit's own tools arrives, and the tool does not
requirements: [TB-26, TB-25]
splits: [whole]
steps:
  - tape: vendor-tool
    expect: { text: { $counts_to: 30 }, calls: [], finish: stop }
