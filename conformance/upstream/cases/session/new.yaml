title: A new session has an id and no messages
requirements: [UP-4]
run: { flow: panel }
expect:
  - route: panel-session
    fields: { /chat_session_id: string }
  - route: panel-data
    fields: { /id: string, /messages: [] }
