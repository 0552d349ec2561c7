title: Kimi's tokens are a call
requirements: [AG-1]
apis: [chat]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ['<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path":"a"}<|tool_call_end|><|tool_calls_section_end|>']
      - say: [{ name: read_file, arguments: { path: a } }]
    expect:
      $any:
        - { calls: [{ name: read_file, arguments: { path: a } }], text: { $trimmed: "" } }
        - { outcome: error }
