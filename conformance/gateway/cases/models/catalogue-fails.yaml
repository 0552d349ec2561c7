title: A failed catalogue gives an error or a second try, never a built-in list
requirements: [TB-11]
queue: [{ routes: [catalogue], tapes: [error-500] }]
needs: [example_models]
steps:
  - ask: { route: GET /v1/models }
    expect: { $any: [{ outcome: error }, { raw: { $matches: "(?i)example.lite" } }] }
  - ask: { route: GET /v1/models }
    expect: { raw: { $matches: "(?i)example.lite" } }
