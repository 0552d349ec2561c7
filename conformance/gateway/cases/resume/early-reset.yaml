title: A room reset before the run completes leads to another join
requirements: [TB-31]
protocols: [v3]
needs: [resume]
steps:
  - tape: early-reset
    expect: { text: { $counts_to: 30 }, submits: 1 }
