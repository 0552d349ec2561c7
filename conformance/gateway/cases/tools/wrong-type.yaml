title: A value of the wrong type does not make the call vanish
requirements: [CC-23.1]
steps:
  - ask: { tools: [schedule] }
    script:
      - say: [{ name: schedule, arguments: { days: next week } }]
      - say: [{ name: schedule, arguments: { days: 7 } }]
    expect: { calls: [{ arguments: { days: { $any: [next week, 7] } } }] }
