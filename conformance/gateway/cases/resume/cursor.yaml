title: A cut stream is joined again from its last event
requirements: [TB-31]
protocols: [v3]
needs: [resume]
splits: [whole]
steps:
  - tape: resume
    expect:
      text: { $counts_to: 30 }
      submits: 1
      joins: { $last: { last_event_id: { $matches: . } } }
