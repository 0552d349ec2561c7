title: An example of a call in another syntax stays text
requirements: [AG-1.2]
apis: [chat]
splits: [character]
steps:
  - ask: { tools: [read_file] }
    say: ["GLM's format is:\n", "<tool_call>read_file<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>"]
    expect: { calls: [], text: { $in_order: [format, <tool_call>, </tool_call>] }, submits: 1 }
  - ask: { tools: [read_file] }
    say: ["For example:\n```json\n", '{"name":"read_file","arguments":{"path":"a"}}', "\n```"]
    expect: { calls: [], text: { $contains: '"arguments"' }, submits: 1 }
