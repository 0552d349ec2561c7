title: Usage is never 0, grows with the prompt and is the same when streamed
requirements: [CC-17]
needs: [usage]
stream: true
steps:
  - name: whole
    ask: { usage: true, stream: false }
    say: ["${repeat 100 word }"]
    expect: { usage: { input: { $min: 1, $max: 999 }, output: { $min: 50, $max: 500 } } }
  - ask: { usage: true, system: "${repeat 2000 word }" }
    say: ["${repeat 50 word }", "${repeat 50 word }"]
    expect: { usage: { input: { $min: 1000 }, output: "${whole.usage.output}" } }
