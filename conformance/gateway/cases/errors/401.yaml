title: A lost login reaches the client as an error
requirements: [TB-27]
steps:
  - tape: error-401
    expect: { outcome: error }
