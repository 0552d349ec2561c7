title: A client that leaves in mid-answer stops the upstream turn
requirements: [CC-16]
stream: true
steps:
  - name: held
    script: [{ say: ["Early words. ", "${repeat 20 And more of them. }"], hold: after-text }]
    until: { text: { $contains: Early } }
  - leave: held
    eventually: { stops: { $min: 1 } }
