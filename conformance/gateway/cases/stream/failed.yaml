title: A failure after some text is an error, with no normal ending
requirements: [CC-12, TB-27]
splits: [whole]
steps:
  - tape: failed
    expect: { outcome: error, finish: null }
