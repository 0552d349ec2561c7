title: A last assistant turn reaches the model, and is not repeated in the answer
requirements: [CC-55]
apis: [messages]
stream: false
steps:
  - ask: { user: Name a colour., then: [assistant: The PREFIX is] }
    say: [" blue."]
    expect: { prompt: { $in_order: [colour, The PREFIX is] }, text: { $trimmed: blue. } }
