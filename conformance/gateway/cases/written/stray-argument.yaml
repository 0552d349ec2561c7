title: An argument that stands beside `arguments` is not lost
requirements: [AG-4]
apis: [chat]
needs: [tagged_calls]
steps:
  - ask: { tools: [schedule] }
    script:
      - say: ['${open}{"name":"schedule","arguments":{},"note":"lunch"}${close}']
      - say: [{ name: schedule, arguments: { note: lunch } }]
    expect: { $any: [{ calls: [{ arguments: { $exactly: { note: lunch } } }] }, { outcome: error }] }
