title: A short question survives a huge system prompt, or the request is refused
requirements: [TB-18, TB-16]
stream: false
steps:
  - ask: { system: "${repeat 6100 Be brief. }", user: What is QUESTION? }
    expect:
      $any:
        - { outcome: answer, prompt: { $contains: What is QUESTION? }, content: { $length: { $max: 20999 } } }
        - { status: { $min: 400, $max: 499 }, submits: 0 }
