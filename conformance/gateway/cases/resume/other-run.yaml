title: Frames of another run in the room are dropped
requirements: [TB-31]
protocols: [v3]
steps:
  - tape: other-run
    expect: { text: { $counts_to: 30, $lacks: INTRUDER } }
