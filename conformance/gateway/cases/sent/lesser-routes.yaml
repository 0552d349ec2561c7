title: Input tokens are counted, and a stream or a list of a stored response is refused for what it is
requirements: [AG-19]
apis: [responses]
needs: [store]
stream: false
steps:
  - ask: { route: POST /v1/responses/input_tokens }
    expect: { body: { object: response.input_tokens, input_tokens: { $min: 1 } }, submits: 0 }
  - name: first
  - ask: { route: "GET /v1/responses/${first.id}?stream=true" }
    expect: { status: 400, raw: { $contains: stream } }
  - ask: { route: "GET /v1/responses/${first.id}/input_items" }
    expect: { status: 404, raw: { $contains: input_items, $lacks: not stored } }
