title: A reply that ends before its finish event is an error
requirements: [TB-25, CC-12]
splits: [whole]
steps:
  - tape: cut
    expect: { outcome: error, finish: null }
