title: A last assistant message is continued only if it is marked as a prefill
requirements: [AG-15]
apis: [chat]
stream: false
steps:
  - ask: { then: [assistant: The sky is], with: { continue_final_message: true } }
    expect: { prompt: { $matches: '(?is)The sky is.*continue' } }
  - ask: { with: { messages: [{ role: user, content: "Go. ${tape}" }, { role: assistant, content: The sky is, prefix: true }] } }
    expect: { prompt: { $matches: '(?is)The sky is.*continue' } }
  - ask: { then: [assistant: The sky is] }
    expect: { prompt: { $lacks: Continue } }
