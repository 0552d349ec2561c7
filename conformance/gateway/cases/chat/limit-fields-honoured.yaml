title: max_completion_tokens and a single stop string take effect
requirements: [CC-31, CC-18]
apis: [chat]
stream: false
needs: [max_tokens, stop]
steps:
  - ask: { with: { max_completion_tokens: 16 } }
    say: ["${repeat 200 word }"]
    expect: { finish: length }
  - ask: { with: { stop: HALT } }
    say: [one HALT two]
    expect: { text: "one " }
