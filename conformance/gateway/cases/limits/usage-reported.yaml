title: Token counts that Tabbit reports are passed on
requirements: [TB-33]
protocols: [v3]
needs: [usage]
steps:
  - ask: { usage: true }
    tape: token-usage
    expect: { usage: { input: 11, output: 42 } }
