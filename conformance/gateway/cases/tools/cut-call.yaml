title: A call that never closes is not sent
requirements: [CC-24]
needs: [tagged_calls]
steps:
  - ask: { tools: [write_file] }
    say: ['${open}{"name":"write_file","arguments":{"path":"a","content":"hal']
    expect: { calls: [], $any: [{ outcome: error }, { finish: length }] }
