title: A null spelled None is delivered as null or fails, and never becomes the text "None"
requirements: [CC-23.1]
needs: [tagged_calls]
stream: false
steps:
  - ask: { tools: [schedule] }
    say: ['${open}{"name":"schedule","arguments":{"room":None}}${close}']
    expect: { $any: [{ calls: [{ arguments: { room: null } }] }, { outcome: error }] }
