title: A request without a key is refused before it reaches Tabbit
requirements: [GW-1]
stream: false
needs: [client_key]
steps:
  - ask: { headers: { authorization: null } }
    expect: { status: 401, submits: 0 }
