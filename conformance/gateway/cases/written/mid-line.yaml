title: A tagged call on the line of a sentence is a call
requirements: [AG-1]
apis: [chat]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ['One moment. <tool_call>{"name":"read_file","arguments":{"path":"a"}}</tool_call>']
      - say: [{ name: read_file, arguments: { path: a } }]
    expect:
      $any:
        - { calls: [{ name: read_file, arguments: { path: a } }], text: { $trimmed: One moment. } }
        - { outcome: error }
