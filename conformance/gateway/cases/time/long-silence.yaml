title: An answer survives 190 seconds without a chunk
requirements: [GW-12]
apis: [chat]
steps:
  - name: held
    script: [{ say: [Worth the wait.], hold: after-text }]
    until: { submits: 1 }
  - wait_seconds: 190
    release: held
    expect: { text: Worth the wait., submits: 1 }
