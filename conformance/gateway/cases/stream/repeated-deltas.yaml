title: Deltas with the same text are all delivered
requirements: [TB-22]
steps:
  - say: [ha, ha, ha, haha]
    expect: { text: hahahahaha }
