title: The account still serves after several 492s
requirements: [TB-29]
apis: [chat]
stream: false
steps:
  - { tape: error-492, expect: { outcome: { $not: answer } } }
  - { tape: error-492, expect: { outcome: { $not: answer } } }
  - { tape: error-492, expect: { outcome: { $not: answer } } }
  - expect: { text: { $counts_to: 30 } }
