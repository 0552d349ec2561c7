title: A summary that was asked for with tools on offer is not continued
requirements: [GW-7]
apis: [messages]
steps:
  - ask: { tools: [write_file], user: Summarise the conversation. Do not call any tools. }
    say: ["<summary>The file was read.\nNext, I will write the file.</summary>"]
    expect: { submits: 1, finish: stop }
