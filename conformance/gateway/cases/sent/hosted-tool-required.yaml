title: Requiring a hosted tool is refused, and not as a tool that was never offered
requirements: [AG-13]
apis: [messages]
stream: false
steps:
  - ask:
      with: { tools: [{ type: web_search_20250305, name: web_search }], tool_choice: { type: tool, name: web_search } }
    expect: { status: 400, raw: { $contains: web_search, $lacks: not offered }, submits: 0 }
