title: An n of 2 gets two choices or a 400 that names n
requirements: [CC-32.1]
apis: [chat]
stream: false
steps:
  - ask: { with: { n: 2 } }
    expect: { $any: [{ body: { choices: { $length: 2 } } }, { status: 400, error: { param: n } }] }
