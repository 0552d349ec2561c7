title: allowed_tools narrows which tools may be called
requirements: [CC-30, CC-25]
apis: [chat]
stream: false
steps:
  - ask:
      tools: [read_file, list_tables]
      with:
        tool_choice:
          type: allowed_tools
          allowed_tools: { mode: required, tools: [{ type: function, function: { name: list_tables } }] }
    script:
      - say: [{ name: read_file, arguments: { path: a } }]
      - say: [{ name: list_tables, arguments: {} }]
    expect:
      $any: [{ outcome: answer, calls: [{ name: list_tables }] }, { outcome: error, submits: { $min: 1 } }]
