title: A model that only ever announces is continued twice and no more
requirements: [GW-7]
apis: [chat]
steps:
  - ask: { tools: [write_file] }
    say: [Now I will write the file.]
    expect: { outcome: { $any: [answer, error] }, submits: 3 }
