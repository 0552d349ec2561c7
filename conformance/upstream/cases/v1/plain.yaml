title: A v1 turn streams text and finishes
requirements: [UP-7]
run: { flow: v1 }
expect:
  - route: completion
    events: [ready, message_start, message_chunk, message_finish, finish]
    data:
      message_chunk: { content: { $type: string } }
