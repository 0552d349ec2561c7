title: count_tokens takes a request without max_tokens
requirements: [CC-63]
apis: [messages]
stream: false
needs: [count_tokens]
steps:
  - ask: { route: POST /v1/messages/count_tokens, without: [max_tokens] }
    expect: { body: { input_tokens: { $min: 1 } } }
