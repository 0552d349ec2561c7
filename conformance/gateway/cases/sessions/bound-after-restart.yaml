title: A binding outlasts a killed process
requirements: [GW-15]
needs: [conversations]
steps:
  - name: first
    ask: { headers: { x-brain-conversation-id: kept } }
  - restart: true
    ask: { headers: { x-brain-conversation-id: kept } }
    expect: { session: "${first.session}" }
