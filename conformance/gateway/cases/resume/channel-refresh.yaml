title: A request to refresh the channel leads to another join
requirements: [TB-31]
protocols: [v3]
needs: [resume]
steps:
  - tape: channel-refresh
    expect: { text: { $counts_to: 30 }, submits: 1 }
