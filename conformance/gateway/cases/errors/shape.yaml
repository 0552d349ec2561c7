title: Errors of the gateway's own and from upstream have the API's shape
requirements: [CC-9]
stream: false
steps:
  - ask: { raw: "{" }
    expect: { outcome: error }
  - ask: { headers: { authorization: Bearer wrong } }
    expect: { outcome: error }
  - tape: error-429
    expect: { outcome: error }
  - tape: error-500
    expect: { outcome: error }
