title: A cut call is asked for again in the same session
requirements: [GW-6]
needs: [tagged_calls]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ['${open}{"name":"read_file","arguments":{"path":"/et']
      - say: [{ name: read_file, arguments: { path: /etc/hosts } }]
    expect: { calls: [{ arguments: { path: /etc/hosts } }], text: "", submits: 2, sessions: 1 }
