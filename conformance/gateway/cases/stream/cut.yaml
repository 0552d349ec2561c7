title: A reply that ends before its finish event is an error
requirements: [CC-12, TB-25]
splits: [whole]
steps:
  - tape: cut
    expect: { outcome: error, finish: null }
