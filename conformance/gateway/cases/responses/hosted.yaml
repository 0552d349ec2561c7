title: A hosted tool is left out without an error
requirements: [CC-42.1]
apis: [responses]
stream: false
steps:
  - ask: { with: { tools: [{ type: web_search }] } }
    expect: { text: { $counts_to: 30 } }
