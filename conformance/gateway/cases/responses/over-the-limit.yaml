title: A streamed prompt over the limit fails in the stream, where Codex looks for the code
requirements: [CC-11, CC-51]
apis: [responses]
stream: true
settings: { max_prompt_tokens: "1000" }
steps:
  - ask: { user: "${repeat 3000 lorem sum }" }
    expect:
      status: 200
      events: { $some: { type: response.failed, response: { error: { code: context_length_exceeded } } } }
  - ask: { user: "${repeat 3000 lorem sum }", stream: false }
    expect: { status: 400, error: { code: context_length_exceeded } }
