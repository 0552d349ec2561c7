title: The count covers a large tool result and the tools, and spends no turn
requirements: [CC-63.1]
apis: [messages]
stream: false
needs: [count_tokens]
steps:
  - ask:
      route: POST /v1/messages/count_tokens
      without: [max_tokens]
      then:
        - call: { id: t1, name: read_file, arguments: { path: a } }
        - result: { id: t1, content: "${repeat 8000 word }" }
    expect: { body: { input_tokens: { $min: 5000 } }, submits: 0 }
  - ask: { route: POST /v1/messages/count_tokens, without: [max_tokens], extra_tools: 40 }
    expect: { body: { input_tokens: { $min: 2000 } } }
