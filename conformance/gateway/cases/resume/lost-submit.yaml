title: When the reply to a submit is lost, the run is found by listening
requirements: [TB-32, TB-31]
protocols: [v3]
needs: [resume, streaming_fake]
steps:
  - tape: lost-submit
    expect: { text: { $counts_to: 30 }, submits: 1 }
