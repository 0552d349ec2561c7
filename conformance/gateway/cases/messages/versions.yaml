title: The newer API version and any beta are accepted
requirements: [CC-54]
apis: [messages]
stream: false
steps:
  - ask: { headers: { anthropic-version: "2026-10-21", anthropic-beta: "one-2026-01-01,two" } }
