title: A final answer and a question to the user are not continued
requirements: [GW-7]
apis: [chat]
steps:
  - ask: { tools: [write_file] }
    say: [I wrote the file and the tests pass.]
    expect: { submits: 1, finish: stop }
  - ask: { tools: [write_file] }
    say: ["Next I will write the file. Shall I use tabs or spaces?"]
    expect: { submits: 1, finish: stop }
