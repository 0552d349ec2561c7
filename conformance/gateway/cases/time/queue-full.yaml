title: A request that finds the queue full gets an error that clients retry
requirements: [GW-13]
settings: { max_turns: "1", max_waiting: "0" }
steps:
  - name: first
    script: [{ say: [One.], hold: before-text }]
    until: { submits: 1 }
  - expect: { outcome: error, retried: true, submits: 0 }
  - release: first
    expect: { text: One. }
