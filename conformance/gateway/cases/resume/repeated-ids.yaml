title: Events that come again after a join are dropped
requirements: [TB-31]
protocols: [v3]
needs: [resume]
steps:
  - tape: resume-repeat
    expect: { text: { $counts_to: 30 }, submits: 1 }
