title: A flat custom tool on Chat is called as a function with raw text, and a nested one as itself
requirements: [AG-14]
apis: [chat]
needs: [tools, custom_tools]
stream: false
steps:
  - ask: { with: { tools: [{ type: custom, name: ApplyPatch, format: { type: grammar, definition: GRAMMAR } }] } }
    say: [{ name: ApplyPatch, arguments: { input: "*** Begin Patch" } }]
    # Cursor wants raw text where every other client gets JSON.
    tolerate: [CC-23]
    expect:
      prompt: { $contains: GRAMMAR }
      body: { choices: [{ message: { tool_calls: [{ function: { name: ApplyPatch, arguments: "*** Begin Patch" } }] } }] }
  - ask: { with: { tools: [{ type: custom, custom: { name: patch } }] } }
    say: [{ name: patch, arguments: { input: "*** Begin Patch" } }]
    # These rules are about calls of functions.
    tolerate: [CC-23, CC-33]
    expect:
      body: { choices: [{ message: { tool_calls: [{ type: custom, custom: { name: patch, input: "*** Begin Patch" } }] } }] }
