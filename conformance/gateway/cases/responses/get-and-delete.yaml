title: A stored response can be fetched until it is deleted
requirements: [CC-52.1]
apis: [responses]
needs: [store]
steps:
  - { name: first, say: [Kept.] }
  - ask: { route: "GET /v1/responses/${first.id}" }
    expect: { body: { id: "${first.id}", output: { $last: { content: [{ text: Kept. }] } } } }
  - ask: { route: "DELETE /v1/responses/${first.id}" }
  - ask: { route: "GET /v1/responses/${first.id}" }
    expect: { status: 404 }
