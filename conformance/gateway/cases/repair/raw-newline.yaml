title: A raw line break inside a string is mended or reported
requirements: [GW-5]
needs: [tagged_calls]
steps:
  - ask: { tools: [write_file] }
    say: ["${open}{\"name\":\"write_file\",\"arguments\":{\"path\":\"a\",\"content\":\"x\ny\"}}${close}"]
    expect: { $any: [{ calls: [{ arguments: { path: a, content: "x\ny" } }], text: "" }, { outcome: error }] }
