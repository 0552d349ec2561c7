title: A block by Tabbit's edge, in HTML, reaches the client as an error
requirements: [TB-27]
steps:
  - tape: error-403
    expect: { outcome: error }
