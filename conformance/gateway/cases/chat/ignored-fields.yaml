title: Sampling and bookkeeping fields are accepted
requirements: [CC-31.1]
apis: [chat]
stream: false
steps:
  - ask:
      with:
        { temperature: 0.2, top_p: 1, seed: 7, user: ann, store: true, metadata: { a: b }, reasoning_effort: high }
