title: The account still serves after a premium model was refused
requirements: [TB-29]
apis: [chat]
stream: false
steps:
  - { tape: error-premium, expect: { outcome: { $not: open } } }
  - expect: { text: { $counts_to: 30 } }
