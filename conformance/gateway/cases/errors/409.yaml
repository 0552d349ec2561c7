title: A session that stays busy is an error
requirements: [TB-27]
apis: [chat]
stream: false
steps:
  - tape: error-409
    expect: { outcome: error }
