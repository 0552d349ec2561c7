title: A foreign syntax, a lone backslash, bare quotes and a name's letter case cost no turn
requirements: [AG-1.1]
apis: [chat]
needs: [tagged_calls]
splits: [character]
steps:
  - ask: { tools: [schedule] }
    say: ["<tool_call>Schedule<arg_key>days</arg_key><arg_value>3</arg_value></tool_call>"]
    expect: { calls: [{ name: schedule, arguments: { days: 3 } }], text: "", submits: 1 }
  - ask: { tools: [schedule] }
    say: ['${open}{"name":"schedule","arguments":{"note":"match "\d+" twice"}}${close}']
    expect: { calls: [{ arguments: { note: 'match "\d+" twice' } }], submits: 1 }
