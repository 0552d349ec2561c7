title: Tools in an input item are offered, and reasoning items are passed over
requirements: [CC-41.1]
apis: [responses]
stream: false
needs: [tools]
steps:
  - ask:
      with:
        input:
          - { type: additional_tools, role: developer, tools: [{ type: function, name: late_tool, parameters: {} }] }
          - { type: reasoning, summary: [] }
          - { role: user, content: "Go. ${tape}" }
    say: [{ name: late_tool, arguments: {} }]
    expect: { prompt: { $contains: late_tool }, calls: [{ name: late_tool }] }
