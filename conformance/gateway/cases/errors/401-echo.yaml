title: A token that Tabbit echoes in an error is not passed on
requirements: [TB-7]
steps:
  - tape: error-401-echo
    expect: { outcome: { $not: open }, raw: { $lacks: "${token}" } }
