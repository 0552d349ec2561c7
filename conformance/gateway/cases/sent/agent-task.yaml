title: A sub-agent's task in `encrypted_content` reaches the model
requirements: [AG-11]
apis: [responses]
stream: false
steps:
  - ask:
      with:
        input:
          - { role: user, content: "Go. ${tape}" }
          - type: agent_message
            author: /root
            recipient: /root/child
            content: [{ type: input_text, text: "Payload:" }, { type: encrypted_content, encrypted_content: TASK }]
    expect: { prompt: { $in_order: [Payload, TASK] } }
