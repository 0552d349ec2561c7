title: A message has its fields, and end_turn as its stop reason
requirements: [CC-57]
apis: [messages]
stream: false
steps:
  - expect: { body: { stop_reason: end_turn, content: [{ type: text }] } }
