title: An object where a string is wanted is not delivered
requirements: [AG-4.1]
apis: [chat]
needs: [tagged_calls]
steps:
  - ask: { tools: [write_file] }
    script:
      - say: ['${open}{"name":"write_file","arguments":{"path":"a","content":{"b":1}}}${close}']
      - say: [{ name: write_file, arguments: { path: a, content: '{"b":1}' } }]
    expect: { calls: [{ arguments: { $exactly: { path: a, content: '{"b":1}' } } }] }
