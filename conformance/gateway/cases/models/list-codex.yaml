title: Codex's request for its catalogue gets the standard list
requirements: [CC-67]
apis: [responses]
stream: false
steps:
  - ask: { route: GET /v1/models, query: "?client_version=0.99.0" }
    expect: { body: { object: list } }
