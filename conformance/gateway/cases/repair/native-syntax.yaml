title: A call in the model's native syntax that lacks an argument is asked for again
requirements: [GW-22]
needs: [tagged_calls]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ["<｜DSML｜function_calls>\n", "<｜DSML｜invoke name=\"read_file\">\n</｜DSML｜invoke>"]
      - say: [{ name: read_file, arguments: { path: a } }]
    expect: { calls: [{ arguments: { path: a } }], text: "", submits: 2, sessions: 1 }
