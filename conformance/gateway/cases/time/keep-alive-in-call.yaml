title: Keep-alives go on while a call is being collected
requirements: [CC-15]
apis: [chat, responses, messages]
stream: true
needs: [tagged_calls]
settings: { keepalive_ms: "10" }
steps:
  - name: held
    ask: { tools: [read_file] }
    script:
      - { say: ["Reading it. ", '${open}{"name":"read_file","arguments":{"pa'], hold: after-text }
      - { say: [{ name: read_file, arguments: { path: a.txt } }] }
    until: { text: { $contains: Reading }, events: { $length: { $min: 10 } }, keepalives: { $min: 3 } }
    expect: { calls: [] }
