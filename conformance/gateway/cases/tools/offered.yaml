title: Each tool's name, description and parameters reach the model
requirements: [TB-21]
stream: false
steps:
  - ask: { tools: [read_file, schedule] }
    say: [Nothing to do.]
    expect:
      prompt: { $contains: [read_file, Returns the text of one file., schedule, guests] }
      calls: []
