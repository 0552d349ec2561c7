title: With its default settings, a gateway speaks up within 90 seconds of silence
requirements: [CC-14]
stream: true
steps:
  - name: held
    script: [{ say: [At last.], hold: before-text }]
    within_seconds: 90
    until: { keepalives: { $min: 1 } }
  - release: held
