title: A reference to an unknown item is refused
requirements: [CC-53]
apis: [responses]
stream: false
steps:
  - ask: { with: { input: [{ type: item_reference, id: msg_never }, { role: user, content: "Go. ${tape}" }] } }
    expect: { status: { $min: 400, $max: 499 }, submits: 0 }
