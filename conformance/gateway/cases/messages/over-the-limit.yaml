title: A prompt over the limit gets the words that make Claude Code compact
requirements: [CC-11]
apis: [messages]
stream: true
settings: { max_prompt_tokens: "1000" }
steps:
  - ask: { user: "${repeat 3000 lorem sum }" }
    expect: { status: 400, error: { message: { $contains: prompt is too long } }, submits: 0 }
