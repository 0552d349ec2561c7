title: After a 499 the key is fetched again, and the turn is repeated
requirements: [TB-4]
protocols: [v1, v3]
isolated: true
steps:
  - tape: error-499-once
    expect: { text: { $counts_to: 30 }, submits: 2, hits: { sign-key: { $min: 2 } } }
