title: A client's search for tools is called, and so is the tool that it finds
requirements: [CC-43.1]
apis: [responses]
needs: [tools, custom_tools]
steps:
  - ask: { with: { tools: [{ type: tool_search, execution: client, parameters: { type: object } }] } }
    say: [{ name: tool_search, arguments: { query: late } }]
    expect:
      outcome: answer
      $any:
        - body: { output: { $last: { type: tool_search_call, execution: client, arguments: { query: late } } } }
        - events:
            $some:
              type: response.output_item.done
              item: { type: tool_search_call, execution: client, arguments: { query: late } }
  - ask:
      with:
        tools: [{ type: tool_search, execution: client, parameters: { type: object } }]
        input:
          - { role: user, content: "Go. ${tape}" }
          - { type: tool_search_call, call_id: c1, execution: client, arguments: { query: ALPHA } }
          - type: tool_search_output
            call_id: c1
            execution: client
            tools: [{ type: function, name: late_tool, parameters: {} }]
    say: [{ name: late_tool, arguments: {} }]
    expect: { prompt: { $contains: ALPHA }, calls: [{ name: late_tool }] }
