title: The output limit ends the stream with response.incomplete
requirements: [CC-49]
apis: [responses]
stream: true
needs: [max_tokens]
steps:
  - ask: { max_tokens: 16 }
    say: ["${repeat 200 word }"]
    expect: { events: { $some: { type: response.incomplete } } }
