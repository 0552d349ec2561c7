title: One start, a block for each kind of content, one delta and one stop
requirements: [CC-58, CC-59, CC-61]
apis: [messages]
stream: true
splits: [whole]
steps:
  - expect: { events: { $first: { type: message_start }, $last: { type: message_stop } } }
  - { ask: { reasoning: true }, tape: thinking }
