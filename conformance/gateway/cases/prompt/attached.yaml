title: A long history is uploaded in three steps, and the request itself stays in content
requirements: [TB-19, TB-20]
stream: false
needs: [long_prompts]
steps:
  - ask:
      history: [user: "OLDEST ${repeat 4000 filler }", assistant: Noted.]
      user: What is QUESTION?
    expect:
      content: { $contains: What is QUESTION? }
      prompt: { $contains: "OLDEST ${repeat 4000 filler }" }
      uploads: { $some: { category: document } }
