title: A call with a wrong header is repaired, shown or reported, and never lost
requirements: [CC-13, CC-22]
needs: [tagged_calls]
steps:
  - ask: { tools: [read_file] }
    say: ["${open}read_file(path=a)${close}"]
    expect: { $any: [{ outcome: error }, { calls: [{ name: read_file }] }, { text: { $contains: read_file } }] }
