title: An early room reset gives the whole answer or an error
requirements: [TB-25]
protocols: [v3]
steps:
  - tape: early-reset
    expect: { $any: [{ outcome: answer, text: { $counts_to: 30 } }, { outcome: error }] }
