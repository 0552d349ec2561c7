title: A call that is closed as a parameter first leaves no markup
requirements: [AG-1]
apis: [chat]
needs: [tagged_calls]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ['${open}{"name":"read_file","arguments":{"path":"a"}}</parameter>${close}']
      - say: [{ name: read_file, arguments: { path: a } }]
    expect:
      $any:
        - { calls: [{ name: read_file, arguments: { path: a } }], text: { $trimmed: "" } }
        - { outcome: error }
