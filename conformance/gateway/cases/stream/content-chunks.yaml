title: v3 text is also read from event_message_chunk
requirements: [TB-23]
protocols: [v3]
steps:
  - tape: content-chunks
    expect: { text: { $counts_to: 30 } }
