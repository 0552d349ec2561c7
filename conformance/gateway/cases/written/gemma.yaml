title: Gemma's tokens are a call
requirements: [AG-1]
apis: [chat]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ['<|tool_call>call:read_file{path:<|"|>a<|"|>}<tool_call|>']
      - say: [{ name: read_file, arguments: { path: a } }]
    expect:
      $any:
        - { calls: [{ name: read_file, arguments: { path: a } }], text: { $trimmed: "" } }
        - { outcome: error }
