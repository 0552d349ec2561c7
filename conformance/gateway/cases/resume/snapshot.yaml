title: Text that is only in the snapshot is merged, with no gap or repeat
requirements: [TB-31]
protocols: [v3]
needs: [resume]
steps:
  - tape: late-join
    expect: { text: { $counts_to: 30 }, submits: 1 }
