title: GLM's keys and values are a call
requirements: [AG-1]
apis: [chat]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ['<tool_call>read_file<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>']
      - say: [{ name: read_file, arguments: { path: a } }]
    expect:
      $any:
        - { calls: [{ name: read_file, arguments: { path: a } }], text: { $trimmed: "" } }
        - { outcome: error }
