title: Reasoning, text and two calls are four items, each with its own events
requirements: [CC-47, CC-46, CC-48, CC-49]
apis: [responses]
stream: true
splits: [character]
steps:
  - ask: { tools: [read_file], reasoning: true }
    tape: thinking
    script:
      - thinking: [Hm.]
        say: ["Two.\n", { name: read_file, arguments: { path: a } }, { name: read_file, arguments: { path: b } }]
    expect: { calls: { $length: 2 }, events: { $some: { type: response.completed } } }
