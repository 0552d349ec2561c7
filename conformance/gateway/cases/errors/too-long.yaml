title: A long prompt that is refused is refused so that the client compacts
requirements: [CC-11]
stream: false
steps:
  - ask: { user: "${repeat 3000 lorem sum }" }
    expect:
      $any:
        - { outcome: answer }
        - { status: 400, error: { code: context_length_exceeded } }
        - { status: 400, error: { message: { $contains: prompt is too long } } }
