title: A conversation whose session cannot be created borrows no other
requirements: [GW-15]
needs: [conversations]
queue: [{ routes: [panel-session], tapes: [error-500] }]
steps:
  - ask: { headers: { x-brain-conversation-id: fresh } }
    expect: { outcome: error, submits: 0 }
  - ask: { headers: { x-brain-conversation-id: fresh } }
