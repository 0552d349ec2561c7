title: A doubled `arguments` wrapper is not delivered as an argument
requirements: [AG-4]
apis: [chat]
needs: [tagged_calls]
steps:
  - ask: { tools: [schedule] }
    script:
      - say: ['${open}{"name":"schedule","arguments":{"arguments":{"days":2}}}${close}']
      - say: [{ name: schedule, arguments: { days: 2 } }]
    expect: { $any: [{ calls: [{ arguments: { $exactly: { days: 2 } } }] }, { outcome: error }] }
