title: Anthropic's bash tool is called
requirements: [AG-13]
apis: [messages]
needs: [tools]
steps:
  - ask: { with: { tools: [{ type: bash_20250124, name: bash }] } }
    say: [{ name: bash, arguments: { command: ls } }]
    expect: { calls: [{ name: bash, arguments: { command: ls } }] }
