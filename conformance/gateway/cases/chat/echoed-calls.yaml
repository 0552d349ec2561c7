title: Past calls may lack content, carry extra fields and have arguments that are not JSON
requirements: [CC-29]
apis: [chat]
stream: false
needs: [tools]
steps:
  - ask:
      with:
        messages:
          - { role: user, content: "Go. ${tape}" }
          - role: assistant
            refusal: null
            tool_calls: [{ index: 0, id: c1, type: function, function: { name: run, arguments: "{ALPHA" } }]
          - { role: tool, tool_call_id: c1, content: BRAVO }
          - role: assistant
            content: ""
            tool_calls: [{ id: c2, type: function, function: { name: CHARLIE, arguments: "" } }]
          - { role: tool, tool_call_id: c2, content: DELTA }
    expect: { prompt: { $in_order: [ALPHA, BRAVO, CHARLIE, DELTA] } }
