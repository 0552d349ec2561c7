title: A conversation keeps one verified session, and each turn carries all its history
requirements: [GW-15]
needs: [conversations]
stream: false
steps:
  - name: first
    ask: { user: Remember ALPHA., headers: { x-brain-conversation-id: "a-${run}" } }
    expect: { hits: { panel-data: 1 } }
  - ask:
      history: [user: Remember ALPHA., assistant: Kept BRAVO.]
      user: Now CHARLIE.
      headers: { x-brain-conversation-id: "a-${run}" }
    expect: { session: "${first.session}", prompt: { $in_order: [ALPHA, BRAVO, CHARLIE] } }
  - ask: { headers: { x-brain-conversation-id: "b-${run}" } }
    expect: { session: { $not: "${first.session}" } }
