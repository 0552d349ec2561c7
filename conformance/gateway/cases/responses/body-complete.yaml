title: A response has all its fields, their defaults and full usage
requirements: [CC-44.1, CC-50.1]
apis: [responses]
steps:
  - expect: { finish: stop }
  - ask: { stream: false }
    expect: { body: { tools: [], tool_choice: auto, parallel_tool_calls: true, error: null } }
