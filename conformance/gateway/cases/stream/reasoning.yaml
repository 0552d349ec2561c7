title: Thinking is delivered as reasoning, and the answer after it
requirements: [TB-24.1]
needs: [reasoning]
splits: [whole]
steps:
  - ask: { reasoning: true }
    tape: thinking
    expect: { reasoning: { $length: { $min: 1 } }, text: { $counts_to: 30 } }
  - ask: { reasoning: true }
    tape: thinking
    script: [{ thinking: [Let me, " ponder."], say: [Four.] }]
    expect: { reasoning: Let me ponder., text: Four. }
