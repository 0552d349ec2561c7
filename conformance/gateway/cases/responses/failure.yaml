title: A failed stream sends error and then response.failed
requirements: [CC-51]
apis: [responses]
stream: true
steps:
  - tape: failed
    expect: { $any: [{ events: { $some: { type: response.failed } } }, { status: { $min: 400 } }] }
