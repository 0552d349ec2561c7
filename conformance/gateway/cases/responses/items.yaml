title: Every form of message, call and output reaches the prompt
requirements: [CC-41]
apis: [responses]
stream: false
needs: [tools]
steps:
  - ask:
      with:
        input:
          - { type: message, role: developer, content: [{ type: input_text, text: ALPHA }] }
          - { role: user, content: "BRAVO ${tape}" }
          - { type: message, id: m1, status: completed, role: assistant, content: [{ type: output_text, text: CHARLIE }] }
          - { type: custom_tool_call, call_id: c1, name: apply_patch, input: DELTA }
          - { type: custom_tool_call_output, call_id: c1, output: ECHO }
          - { type: function_call, call_id: c2, name: run, arguments: '{"a":"FOXTROT"}' }
          - { type: function_call_output, call_id: c2, output: [{ type: input_text, text: GOLF }] }
    expect: { prompt: { $in_order: [ALPHA, BRAVO, CHARLIE, DELTA, ECHO, FOXTROT, GOLF] } }
