title: Errors of the gateway's own and from upstream have a message
requirements: [CC-9]
stream: false
steps:
  # Whether each of these is refused is the matter of other cases.
  - ask: { raw: "{" }
    expect: &any { outcome: { $not: open } }
  - ask: { headers: { authorization: Bearer wrong } }
    expect: *any
  - tape: error-429
    expect: *any
  - tape: error-500
    expect: *any
