title: A request over the limit of turns waits for a free one
requirements: [GW-13]
settings: { max_turns: "1" }
steps:
  - name: first
    script: [{ say: [One.], hold: before-text }]
    until: { submits: 1 }
  - name: second
    until: { outcome: open }
  # A round trip that needs no turn, by the end of which the second request has arrived.
  - ask: { route: GET /v1/models }
  - release: first
    expect: { text: One. }
  - release: second
    expect: { text: { $counts_to: 30 } }
