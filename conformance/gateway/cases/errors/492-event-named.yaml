title: The error for a 492 in an event names the code
requirements: [TB-28]
steps:
  - tape: error-492-event
    expect: { outcome: error, raw: { $matches: '\b492\b' } }
