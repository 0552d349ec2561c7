title: A reply that ends before any text is an error
requirements: [TB-25]
steps:
  - tape: cut-before-text
    expect: { outcome: error }
