title: A page on loopback may call the gateway, with the key
requirements: [AG-20]
apis: [chat]
stream: false
steps:
  - ask:
      route: OPTIONS /v1/chat/completions
      headers: { authorization: null, origin: "http://localhost:5173", access-control-request-method: POST }
    expect: { status: { $min: 200, $max: 299 }, headers: { access-control-allow-origin: "http://localhost:5173" } }
  - ask: { headers: { origin: "http://localhost:5173" } }
    expect: { headers: { access-control-allow-origin: "http://localhost:5173" } }
  - ask: { headers: { origin: "http://localhost:5173", authorization: null } }
    expect: { status: 401, headers: { access-control-allow-origin: "http://localhost:5173" }, submits: 0 }
