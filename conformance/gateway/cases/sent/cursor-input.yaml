title: Chat takes `input` in place of `messages`
requirements: [AG-14]
apis: [chat]
steps:
  - ask: { without: [messages], with: { instructions: RULES, input: [{ role: user, content: "Go. ${tape}" }] } }
    expect: { prompt: { $contains: RULES }, text: { $counts_to: 30 } }
