title: Qwen's function element with no opening wrapper is a call
requirements: [AG-1]
apis: [chat]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ["It may be in there.\n<function=read_file><parameter=path>a</parameter></function></tool_call>"]
      - say: [{ name: read_file, arguments: { path: a } }]
    expect:
      $any:
        - { calls: [{ name: read_file, arguments: { path: a } }], text: { $trimmed: It may be in there. } }
        - { outcome: error }
