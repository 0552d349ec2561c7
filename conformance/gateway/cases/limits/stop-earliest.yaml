title: The stop string that comes first in the text wins, also after a false start
requirements: [CC-19]
apis: [chat, messages]
needs: [stop]
steps:
  - ask: { stop: [last, aab] }
    say: [x aa, ab y last]
    expect: { text: x a }
