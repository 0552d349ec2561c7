title: A key that is nearly right is refused before it reaches Tabbit
requirements: [GW-1]
stream: false
needs: [client_key]
steps:
  - ask: { headers: { authorization: "Bearer ${api_key_start}" } }
    expect: { status: { $min: 400, $max: 499 }, submits: 0 }
  - ask: { headers: { authorization: "Bearer " } }
    expect: { status: { $min: 400, $max: 499 }, submits: 0 }
  - ask: { headers: { authorization: "Bearer ${api_key}x" } }
    expect: { status: { $min: 400, $max: 499 }, submits: 0 }
  - ask: { headers: { authorization: null, x-api-key: wrong } }
    expect: { status: { $min: 400, $max: 499 }, submits: 0 }
