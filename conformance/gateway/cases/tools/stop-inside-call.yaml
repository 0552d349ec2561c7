title: A stop string inside a call's arguments stops nothing
requirements: [CC-19.1]
apis: [chat, messages]
needs: [stop]
steps:
  - ask: { tools: [read_file], stop: [END] }
    say: [{ name: read_file, arguments: { path: THE END.txt } }]
    expect: { calls: [{ arguments: { path: THE END.txt } }], finish: tool_calls }
