title: The account still serves after a session was busy
requirements: [TB-29]
apis: [chat]
stream: false
steps:
  - tape: error-409-once
    expect: { outcome: { $any: [answer, error] } }
  - expect: { text: { $counts_to: 30 } }
