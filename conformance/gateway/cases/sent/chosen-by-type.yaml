title: OpenAI's tools are chosen by their type, and called in their own form
requirements: [AG-13]
apis: [responses]
needs: [tools]
stream: false
steps:
  - ask: { with: { tools: [{ type: shell }, { type: apply_patch }], tool_choice: { type: apply_patch } } }
    say: [{ name: apply_patch, arguments: { type: delete_file, path: a } }]
    expect: { body: { output: [{ type: apply_patch_call, operation: { type: delete_file, path: a } }] } }
  - ask:
      with:
        tools: [{ type: shell }, { type: apply_patch }]
        tool_choice: { type: allowed_tools, mode: required, tools: [{ type: shell }] }
    say: [{ name: shell, arguments: { commands: [ls] } }]
    expect: { body: { output: [{ type: shell_call, action: { commands: [ls] } }] }, prompt: { $lacks: apply_patch } }
