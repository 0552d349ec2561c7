title: Text that was held for a stop string is delivered when the match fails or the turn ends
requirements: [CC-19.1]
apis: [chat, messages]
needs: [stop]
splits: [character]
steps:
  - ask: { stop: [HALT] }
    say: [HA, RP and HAL]
    expect: { text: HARP and HAL }
