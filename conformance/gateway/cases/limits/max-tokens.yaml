title: Output is cut at the limit, between characters, and the cut is reported
requirements: [CC-18]
needs: [max_tokens]
steps:
  - ask: { max_tokens: 16 }
    say: ["${repeat 200 雨🐇}"]
    expect: { finish: length, text: { $matches: "^(雨🐇)+雨?$", $length: { $max: 200 } } }
