title: A second 499 is an error, and not a loop
requirements: [TB-4]
apis: [chat]
stream: false
steps:
  - tape: error-499
    expect: { outcome: error, submits: { $max: 2 } }
