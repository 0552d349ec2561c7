title: An error in a stream names the status that invites a retry
requirements: [CC-39.2]
apis: [chat]
stream: true
steps:
  - tape: cut
    expect: { $any: [{ error: { message: { $matches: "50[0234]" } } }, { status: { $min: 500 } }] }
