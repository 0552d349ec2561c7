title: A request without a key is refused before it reaches Tabbit
requirements: [GW-1]
stream: false
needs: [client_key]
steps:
  - ask: { headers: { authorization: null } }
    expect: { status: { $min: 400, $max: 499 }, submits: 0 }
