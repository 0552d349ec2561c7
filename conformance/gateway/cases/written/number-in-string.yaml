title: A number that is written as a string arrives as a number
requirements: [AG-4.1]
apis: [chat]
needs: [tagged_calls]
steps:
  - ask: { tools: [schedule] }
    script:
      - say: ['${open}{"name":"schedule","arguments":{"days":"20"}}${close}']
      - say: [{ name: schedule, arguments: { days: 20 } }]
    expect: { calls: [{ arguments: { $exactly: { days: 20 } } }] }
