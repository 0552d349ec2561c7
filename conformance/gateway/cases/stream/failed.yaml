title: A failure after some text is an error, with no normal ending
requirements: [TB-27, CC-12]
splits: [whole]
steps:
  - tape: failed
    expect: { outcome: error, finish: null }
