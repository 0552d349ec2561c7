title: A turn that falls silent for too long ends in an error
requirements: [GW-12]
protocols: [v1, v3]
stream: true
needs: [streaming_fake]
settings: { silence_ms: "60" }
steps:
  - tape: stall
    expect: { outcome: error }
