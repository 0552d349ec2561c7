title: Content is a list of parts for system, assistant and tool messages too
requirements: [CC-28]
apis: [chat]
stream: false
needs: [tools]
steps:
  - ask:
      with:
        messages:
          - { role: system, content: [{ type: text, text: Obey ALPHA. }] }
          - { role: user, content: "Go. ${tape}" }
          - role: assistant
            content: [{ type: text, text: Trying BRAVO. }]
            tool_calls: [{ id: c1, type: function, function: { name: run, arguments: "{}" } }]
          - { role: tool, tool_call_id: c1, content: [{ type: text, text: CHARLIE }, { type: text, text: DELTA }] }
    expect: { prompt: { $in_order: [ALPHA, BRAVO, CHARLIE, DELTA] } }
