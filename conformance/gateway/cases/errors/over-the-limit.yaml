title: A prompt over the gateway's limit is a 400 context_length_exceeded, even if streamed
requirements: [CC-11, CC-8]
apis: [chat]
stream: true
settings: { max_prompt_tokens: "1000" }
steps:
  - ask: { user: "${repeat 3000 lorem sum }" }
    expect: { status: 400, error: { code: context_length_exceeded }, submits: 0 }
