title: A tool that Anthropic defines is offered or refused
requirements: [AG-10]
apis: [messages]
needs: [tools]
stream: false
steps:
  - ask: { with: { tools: [{ type: bash_20250124, name: bash }] } }
    expect: { $any: [{ prompt: { $contains: bash } }, { status: { $min: 400, $max: 499 }, submits: 0 }] }
  - ask: { with: { tools: [{ type: text_editor_20250728, name: str_replace_based_edit_tool }] } }
    expect: { $any: [{ prompt: { $contains: old_str } }, { status: { $min: 400, $max: 499 }, submits: 0 }] }
  - ask: { with: { tools: [{ type: memory_20250818, name: memory }] } }
    expect: { $any: [{ prompt: { $contains: memory } }, { status: { $min: 400, $max: 499 }, submits: 0 }] }
