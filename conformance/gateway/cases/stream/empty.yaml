title: An empty reply is an error, not an empty success
requirements: [CC-13]
steps:
  - tape: empty
    expect: { outcome: error }
