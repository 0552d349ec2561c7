title: A response has the fields that Open Responses requires
requirements: [AG-18]
apis: [responses]
stream: false
steps:
  - ask: { with: { tools: [{ type: function, name: noop }] } }
    expect:
      body:
        completed_at: { $type: number }
        temperature: { $type: number }
        top_p: { $type: number }
        presence_penalty: { $type: number }
        frequency_penalty: { $type: number }
        top_logprobs: { $type: number }
        truncation: { $type: string }
        service_tier: { $type: string }
        background: false
        text: { format: { type: text } }
        tools: [{ name: noop }]
      raw: { $contains: ['"reasoning"', '"max_tool_calls"', '"safety_identifier"', '"prompt_cache_key"', '"strict"'] }
