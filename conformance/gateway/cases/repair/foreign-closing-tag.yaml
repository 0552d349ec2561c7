title: A call closed by the model's own tag is mended or reported, and not shown as prose
requirements: [GW-5]
needs: [tagged_calls]
splits: [character]
steps:
  - ask: { tools: [read_file] }
    say: ['${open}{"name":"read_file","arguments":{"path":"a"}}</｜DSML｜invoke>']
    expect: { $any: [{ calls: [{ arguments: { path: a } }], text: "" }, { outcome: error }] }
