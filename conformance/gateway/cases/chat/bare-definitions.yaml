title: A function needs only a name, and an empty list offers none
requirements: [CC-30]
apis: [chat]
stream: false
needs: [tools]
steps:
  - ask: { with: { tools: [{ type: function, function: { name: ping, strict: true } }] } }
    say: [{ name: ping, arguments: {} }]
    expect: { calls: [{ name: ping }] }
  - ask: { with: { tools: [] } }
