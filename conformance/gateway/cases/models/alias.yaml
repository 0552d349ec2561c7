title: An alias reaches its model and is echoed, and a name without one is still refused
requirements: [CC-66.1]
settings: { model_aliases: "claude-*=Example Lite,gpt-5=Default" }
needs: [example_models]
steps:
  - ask: { model: claude-sonnet-9 }
    expect: { model: claude-sonnet-9, turns: [{ model: Example Lite }] }
  - ask: { model: gpt-5 }
    expect: { turns: [{ model: Default }] }
  - ask: { model: gpt-5-mini }
    expect: { outcome: error, submits: 0 }
