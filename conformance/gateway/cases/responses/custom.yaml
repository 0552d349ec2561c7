title: A custom tool is called with raw input
requirements: [CC-43, CC-47]
apis: [responses]
needs: [tools, custom_tools]
steps:
  - ask: { with: { tools: [{ type: custom, name: apply_patch, description: Edits files. }] } }
    say: [{ name: apply_patch, arguments: { input: "*** Begin Patch\n+\"a\"\n" } }]
    expect: { prompt: { $contains: apply_patch }, calls: [{ name: apply_patch, input: "*** Begin Patch\n+\"a\"\n" }] }
