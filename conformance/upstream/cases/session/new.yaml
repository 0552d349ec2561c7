title: A new session has an id and no messages
requirements: [UP-4]
run: { flow: panel }
expect:
  - route: panel-session
    body: { chat_session_id: { $type: string } }
  - route: panel-data
    body: { id: { $type: string }, messages: [] }
