title: The cut does not depend on the deltas or on streaming
requirements: [CC-18, CC-21]
needs: [max_tokens]
stream: true
steps:
  - name: whole
    ask: { max_tokens: 16, stream: false }
    say: ["${repeat 40 one 雨 two }"]
  - ask: { max_tokens: 16 }
    say: [o, "ne ", 雨, " t", "wo one", " 雨 two ", "${repeat 38 one 雨 two }"]
    expect: { text: "${whole.text}", finish: length }
