title: A failed stream ends with an error event, and no message_stop
requirements: [CC-62]
apis: [messages]
stream: true
steps:
  - tape: failed
    expect: { $any: [{ events: { $last: { type: error } } }, { status: { $min: 400 } }] }
