title: An error event before any text becomes an HTTP error
requirements: [CC-8]
stream: true
steps:
  - tape: error-492-event
    expect: { status: { $min: 400 }, body: { error: { $not: null } } }
