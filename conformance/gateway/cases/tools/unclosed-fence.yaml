title: A call after a code fence that was left open is a call
requirements: [GW-22]
needs: [tagged_calls]
steps:
  - ask: { tools: [read_file] }
    say: ["```sh\nls\n\n", { name: read_file, arguments: { path: a } }]
    expect: { calls: [{ arguments: { path: a } }] }
