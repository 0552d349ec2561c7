title: A stop string in the thinking stops nothing
requirements: [CC-19.1]
apis: [chat, messages]
needs: [stop]
steps:
  - ask: { stop: [HALT], reasoning: true }
    tape: thinking
    script: [{ thinking: [I could HALT here.], say: [Four.] }]
    expect: { text: Four. }
