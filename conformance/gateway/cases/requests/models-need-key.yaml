title: The model list is refused without the key
requirements: [GW-1]
apis: [chat]
stream: false
needs: [client_key]
steps:
  - ask: { route: GET /v1/models, headers: { authorization: null } }
    expect: { status: { $any: [401, 403, 404] } }
