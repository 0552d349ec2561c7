title: Three slips in one call are mended without another turn
requirements: [GW-5.1]
needs: [tagged_calls]
splits: [character]
steps:
  - ask: { tools: [read_file] }
    say: ["${open}{\"name\":\"read_file\",\"arguments\":{\"path\":\"x\ny\",}}</｜DSML｜invoke>"]
    expect: { calls: [{ arguments: { path: "x\ny" } }], text: "", submits: 1 }
