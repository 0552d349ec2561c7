title: A second broken call is an error that clients do not retry
requirements: [GW-6]
steps:
  - ask: { tools: [write_file] }
    say: [{ name: write_file, arguments: { path: a } }]
    expect: { outcome: error, retried: false, calls: [], submits: 2 }
