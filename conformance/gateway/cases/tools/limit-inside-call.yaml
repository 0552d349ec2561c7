title: An output limit that falls inside a call gives length, and nothing to run
requirements: [CC-24]
needs: [max_tokens]
steps:
  - ask: { tools: [write_file], max_tokens: 16 }
    say: [{ name: write_file, arguments: { path: /etc/hosts, content: "${repeat 200 some text;}" } }]
    expect: { finish: length, calls: [] }
