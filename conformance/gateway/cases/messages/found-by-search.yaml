title: The result of a search for tools names the tool that was found
requirements: [CC-56.1]
apis: [messages]
stream: false
needs: [tools]
steps:
  - ask:
      with:
        tools: [{ name: search, input_schema: { type: object } }, { name: late_tool, input_schema: { type: object } }]
        messages:
          - { role: user, content: "Go. ${tape}" }
          - { role: assistant, content: [{ type: tool_use, id: t1, name: search, input: { query: ALPHA } }] }
          - role: user
            content:
              - { type: tool_result, tool_use_id: t1, content: [{ type: tool_reference, tool_name: late_tool }] }
              - { type: text, text: BRAVO }
    say: [Done.]
    expect: { prompt: { $in_order: [ALPHA, late_tool, BRAVO] } }
