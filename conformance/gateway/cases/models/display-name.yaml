title: The model is sent by its exact display name, or refused
requirements: [TB-9]
stream: false
needs: [example_models]
steps:
  - ask: { model: Example Lite }
    expect: { $any: [{ outcome: answer, turns: [{ model: Example Lite }] }, { outcome: error, submits: 0 }] }
