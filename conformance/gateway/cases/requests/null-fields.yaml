title: Optional fields that are null count as not given
requirements: [CC-3]
stream: false
steps:
  - ask:
      with: { stream: null, tools: null, tool_choice: null, temperature: null, stop: null, metadata: null }
