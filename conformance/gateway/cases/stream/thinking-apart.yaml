title: Thinking stays out of the answer's text
requirements: [TB-24]
steps:
  - tape: thinking
    script: [{ thinking: [Let me, " ponder."], say: [Four.] }]
    # A gateway may also show it inside <think> tags, which clients fold away.
    expect: { text: { $matches: '^(<think>(?s:.*)</think>)?\s*Four\.$' } }
