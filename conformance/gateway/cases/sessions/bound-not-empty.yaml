title: A new session that already holds messages is not bound
requirements: [GW-15]
needs: [conversations]
queue: [{ routes: [panel-data], tapes: [panel-used] }]
steps:
  - ask: { headers: { x-brain-conversation-id: fresh } }
    expect: { outcome: error, submits: 0 }
