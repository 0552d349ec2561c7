title: Results that are empty or errors, thinking blocks and server tools are accepted
requirements: [CC-56]
apis: [messages]
stream: false
needs: [tools]
steps:
  - ask:
      with:
        tools: [{ type: web_search_20250305, name: web_search }, { name: run, input_schema: { type: object } }]
        messages:
          - { role: user, content: "Go. ${tape}" }
          - role: assistant
            content:
              - { type: redacted_thinking, data: opaque }
              - { type: tool_use, id: t1, name: run, input: { a: ALPHA } }
              - { type: tool_use, id: t2, name: run, input: { a: BRAVO } }
          - role: user
            content:
              - { type: tool_result, tool_use_id: t1 }
              - { type: tool_result, tool_use_id: t2, is_error: true, content: [{ type: text, text: CHARLIE }] }
              - { type: text, text: DELTA }
    say: [Done.]
    expect: { prompt: { $in_order: [ALPHA, BRAVO, CHARLIE, DELTA] } }
