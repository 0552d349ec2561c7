title: A closing tag inside a string does not end the call
requirements: [CC-22]
needs: [tagged_calls]
splits: [character]
steps:
  - ask: { tools: [read_file] }
    say: ['${open}{"name":"read_file","arguments":{"path":"a ${close} b ${open}"}}${close}']
    expect: { calls: [{ arguments: { path: "a ${close} b ${open}" } }], text: "" }
