title: A slug is mapped to the display name or refused, and never sent as it is
requirements: [TB-9]
apis: [chat]
stream: false
needs: [example_models]
steps:
  - ask: { model: example-lite }
    expect: { $any: [{ outcome: answer, turns: [{ model: Example Lite }] }, { outcome: error, submits: 0 }] }
