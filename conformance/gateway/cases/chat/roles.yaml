title: Developer and system messages are taken anywhere, with names
requirements: [CC-27]
apis: [chat]
stream: false
steps:
  - ask:
      with:
        messages:
          - { role: developer, content: Obey ALPHA. }
          - { role: assistant, name: bot, content: Hello BRAVO. }
          - { role: user, name: ann, content: "Say CHARLIE. ${tape}" }
          - { role: system, content: Also DELTA. }
    expect: { prompt: { $contains: [ALPHA, BRAVO, CHARLIE, DELTA] } }
