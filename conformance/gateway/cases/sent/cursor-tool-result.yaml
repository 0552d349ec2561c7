title: Chat takes calls and results as content parts
requirements: [AG-14]
apis: [chat]
stream: false
steps:
  - ask:
      with:
        messages:
          - { role: user, content: "Go. ${tape}" }
          - { role: assistant, content: [{ type: tool_use, id: c, name: read_file, input: { path: ARGUMENT } }] }
          - { role: user, content: [{ type: tool_result, tool_use_id: c, content: [{ type: text, text: RESULT }] }] }
    expect: { prompt: { $in_order: [ARGUMENT, RESULT] } }
