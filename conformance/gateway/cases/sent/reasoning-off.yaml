title: With reasoning turned off, thinking does not use up a small limit
requirements: [AG-16]
apis: [chat]
steps:
  - ask: { max_tokens: 32, with: { reasoning_effort: none } }
    script: [{ thinking: ["${repeat 24 Let me see}"], say: [OK] }]
    expect: { text: OK, finish: stop }
