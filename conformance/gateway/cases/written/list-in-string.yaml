title: A list that is written as a string arrives as a list
requirements: [AG-4.1]
apis: [chat]
needs: [tagged_calls]
steps:
  - ask: { tools: [schedule] }
    script:
      - say: ['${open}{"name":"schedule","arguments":{"guests":"[\"x\",\"y\"]"}}${close}']
      - say: [{ name: schedule, arguments: { guests: [x, y] } }]
    expect: { calls: [{ arguments: { $exactly: { guests: [x, y] } } }] }
