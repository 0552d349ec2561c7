title: System blocks, repeated roles and all that Claude Code adds are accepted
requirements: [CC-55]
apis: [messages]
stream: false
steps:
  - ask:
      with:
        system: [{ type: text, text: ALPHA, cache_control: { type: ephemeral } }, { type: text, text: BRAVO }]
        messages:
          - { role: user, content: CHARLIE }
          - { role: user, content: [{ type: text, text: "DELTA ${tape}", cache_control: { type: ephemeral } }] }
          - { role: system, content: ECHO }
        metadata: { user_id: ann }
        thinking: { type: adaptive }
        context_management: { edits: [] }
    expect: { prompt: { $in_order: [ALPHA, BRAVO, CHARLIE, DELTA], $contains: ECHO } }
