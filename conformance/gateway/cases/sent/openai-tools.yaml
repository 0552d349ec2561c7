title: A tool that OpenAI defines is offered or refused
requirements: [AG-10]
apis: [responses]
needs: [tools]
stream: false
steps:
  - ask: { with: { tools: [{ type: shell }] } }
    expect: { $any: [{ prompt: { $contains: shell } }, { status: { $min: 400, $max: 499 }, submits: 0 }] }
  - ask: { with: { tools: [{ type: apply_patch }] } }
    expect: { $any: [{ prompt: { $contains: apply_patch } }, { status: { $min: 400, $max: 499 }, submits: 0 }] }
