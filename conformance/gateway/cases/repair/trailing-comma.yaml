title: A trailing comma is mended or reported, and one inside a string is left alone
requirements: [GW-5]
needs: [tagged_calls]
steps:
  - ask: { tools: [read_file] }
    say: ['${open}{"name":"read_file","arguments":{"path":"a,}",},}${close}']
    expect: { $any: [{ calls: [{ arguments: { path: "a,}" } }], text: "" }, { outcome: error }] }
