title: The model list is refused without the key
requirements: [GW-1]
apis: [chat]
stream: false
needs: [client_key]
steps:
  - ask: { route: GET /v1/models, headers: { authorization: null } }
    expect: { status: { $min: 400, $max: 499 } }
