title: One model can be fetched, even with a slash in its id, and an unknown one is a 404
requirements: [CC-64.1]
apis: [chat]
stream: false
needs: [example_models]
steps:
  - ask: { route: "GET /v1/models/${model}" }
    expect: { body: { id: "${model}", object: model } }
  - ask: { route: GET /v1/models/示例/极速 }
    expect: { body: { id: 示例/极速 } }
  - ask: { route: GET /v1/models/no-such-model }
    expect: { status: 404 }
