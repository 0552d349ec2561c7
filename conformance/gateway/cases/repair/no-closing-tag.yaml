title: A whole call with no closing tag is delivered or reported
requirements: [GW-5]
needs: [tagged_calls]
steps:
  - ask: { tools: [read_file] }
    say: ['${open}{"name":"read_file","arguments":{"path":"a"}}']
    expect: { $any: [{ calls: [{ arguments: { path: a } }], text: "" }, { outcome: error }] }
