title: A call object with only its closing tag is a call
requirements: [AG-1]
apis: [chat]
needs: [tagged_calls]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ['{"name":"read_file","arguments":{"path":"a"}}${close}']
      - say: [{ name: read_file, arguments: { path: a } }]
    expect:
      $any:
        - { calls: [{ name: read_file, arguments: { path: a } }], text: { $trimmed: "" } }
        - { outcome: error }
