title: The limit is counted in UTF-16 units, and no character is cut in two
requirements: [TB-19]
apis: [chat]
stream: false
needs: [long_prompts]
steps:
  - ask: { user: "${repeat 12000 🐇}" }
    expect:
      content: { $length: { $max: 20000 }, $lacks: "\ufffd" }
      prompt: { $contains: "${repeat 12000 🐇}" }
