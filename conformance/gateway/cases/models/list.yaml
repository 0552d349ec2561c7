title: The list has OpenAI's form
requirements: [CC-64]
apis: [chat]
stream: false
steps:
  - ask: { route: GET /v1/models }
    expect:
      body:
        object: list
        data:
          $length: { $min: 1 }
          $each: { id: { $matches: . }, object: model, created: { $min: 0 }, owned_by: { $matches: . } }
