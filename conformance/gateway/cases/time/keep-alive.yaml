title: A silent upstream gives the client an opening event and keep-alives
requirements: [CC-15]
apis: [chat, responses, messages]
stream: true
settings: { keepalive_ms: "10" }
steps:
  - name: held
    script: [{ say: [At last.], hold: before-text }]
    until: { keepalives: { $min: 2 } }
  - release: held
    expect: { text: At last. }
