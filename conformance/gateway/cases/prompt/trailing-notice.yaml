title: A question is still there when the host appends a notice as another user message
requirements: [TB-16]
stream: false
steps:
  - ask: { history: [user: What is QUESTION?], user: The time is NOTICE. }
    expect: { prompt: { $contains: [QUESTION, NOTICE] } }
