title: A stop string ends the answer at once, and the upstream turn with it
requirements: [CC-19.1, CC-16]
apis: [chat]
needs: [stop]
steps:
  - ask: { stop: [HALT] }
    script: [{ say: [one HALT two], hold: after-text }]
    expect: { text: "one " }
    eventually: { stops: { $min: 1 } }
