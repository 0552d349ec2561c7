title: A request with nothing to answer is refused
requirements: [GW-2]
apis: [chat, messages]
stream: false
steps:
  - ask: { without: [messages] }
    expect: { status: { $min: 400, $max: 499 }, submits: 0 }
