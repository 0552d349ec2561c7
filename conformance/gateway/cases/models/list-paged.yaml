title: A request for a large page is answered without a redirect
requirements: [CC-66]
apis: [chat]
stream: false
steps:
  - ask: { route: GET /v1/models, query: "?limit=1000" }
    expect: { status: 200, body: { data: { $length: { $min: 1 } } } }
