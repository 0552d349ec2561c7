title: A tool's output with no `call_id` reaches the model
requirements: [AG-11]
apis: [responses]
stream: false
steps:
  - ask:
      with:
        input:
          - { role: user, content: "Go. ${tape}" }
          - { type: function_call_output, namespace: app, name: notify, output: OUTPUT }
    expect: { prompt: { $contains: OUTPUT } }
  - ask: { with: { input: [{ type: function_call_output, name: notify, output: "OUTPUT ${tape}" }] } }
    expect: { prompt: { $contains: OUTPUT } }
