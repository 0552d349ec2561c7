title: A stream that breaks inside a call sends none of it
requirements: [CC-24, CC-12]
needs: [tagged_calls]
steps:
  - ask: { tools: [write_file] }
    tape: cut
    say: ['${open}{"name":"write_file","arguments":{"path":"a","content":"hal']
    expect: { outcome: error, calls: [], text: { $lacks: "${open}" } }
