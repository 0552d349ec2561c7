title: An `agent_message` may be the only item
requirements: [AG-11]
apis: [responses]
stream: false
steps:
  - ask:
      with:
        input:
          - { type: agent_message, author: /root, recipient: /root/a, content: [{ type: input_text, text: "TASK ${tape}" }] }
    expect: { prompt: { $contains: TASK } }
