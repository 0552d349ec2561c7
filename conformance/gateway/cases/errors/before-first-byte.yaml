title: A refusal of a streamed request is an HTTP error, not a 200
requirements: [CC-8]
stream: true
steps:
  - tape: error-429
    expect: { status: { $min: 400 }, body: { error: { $not: null } } }
