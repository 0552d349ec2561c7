title: A client that leaves before any text stops the upstream turn
requirements: [CC-16]
apis: [chat]
steps:
  - name: held
    script: [{ say: [Too late.], hold: before-text }]
    until: { submits: 1 }
  - leave: held
    eventually: { stops: { $min: 1 } }
