title: The list follows Tabbit's catalogue
requirements: [TB-11]
apis: [chat]
stream: false
needs: [example_models]
steps:
  - ask: { route: GET /v1/models }
    expect: { raw: { $matches: "(?i)example.lite" } }
