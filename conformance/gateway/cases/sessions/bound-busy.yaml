title: A 409 just after a turn is retried in the same session
requirements: [GW-16]
apis: [chat]
needs: [conversations]
steps:
  - name: first
    ask: { headers: { x-brain-conversation-id: "${run}" } }
  - ask: { headers: { x-brain-conversation-id: "${run}" } }
    tape: error-409-once
    expect: { text: { $counts_to: 30 }, submits: 2, sessions: 1, session: "${first.session}" }
