title: GET /health needs no key
requirements: [GW-4]
apis: [chat]
stream: false
steps:
  - ask: { route: GET /health, headers: { authorization: null } }
    expect: { status: 200 }
