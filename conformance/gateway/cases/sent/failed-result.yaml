title: A result whose status is `failed` is not shown as a success
requirements: [AG-17]
apis: [messages]
stream: false
steps:
  - ask:
      with:
        messages:
          - { role: user, content: "Go. ${tape}" }
          - { role: assistant, content: [{ type: tool_use, id: c, name: read_file, input: {} }] }
          - { role: user, content: [{ type: tool_result, tool_use_id: c, status: failed, content: Nothing. }] }
    expect: { prompt: { $matches: '(?i)error|fail' } }
