title: Text is sent as it comes, and not when the turn ends
requirements: [CC-5.2]
stream: true
steps:
  - name: held
    script: [{ say: ["Early words. ", "${repeat 20 And more of them. }"], hold: after-text }]
    until: { text: { $contains: Early words. } }
  - release: held
    expect: { finish: stop }
