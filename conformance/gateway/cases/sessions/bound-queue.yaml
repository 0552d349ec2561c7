title: A conversation's second turn waits for its first, and others do not
requirements: [GW-16, TB-13]
apis: [chat]
needs: [conversations]
steps:
  - name: first
    ask: { headers: { x-brain-conversation-id: "a-${run}" } }
    script: [{ say: [One.], hold: before-text }]
    until: { submits: 1 }
  - name: second
    ask: { headers: { x-brain-conversation-id: "a-${run}" } }
    say: [Two.]
    until: { outcome: open }
  - ask: { headers: { x-brain-conversation-id: "b-${run}" } }
  - release: first
    expect: { text: One. }
  - release: second
    expect: { text: Two., submits: 1, session: "${first.session}" }
