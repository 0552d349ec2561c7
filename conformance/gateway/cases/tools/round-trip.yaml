title: The result of a call goes back in the next prompt
requirements: [CC-23, CC-29]
steps:
  - name: first
    ask: { tools: [read_file], user: What is in it? }
    say: [{ name: read_file, arguments: { path: ARGUMENT.txt } }]
  - ask:
      tools: [read_file]
      user: What is in it?
      then:
        - call: { id: "${first.calls.0.id}", name: read_file, arguments: { path: ARGUMENT.txt } }
        - result: { id: "${first.calls.0.id}", content: The RESULT. }
    say: [It holds the result.]
    expect: { prompt: { $in_order: [ARGUMENT, RESULT] }, text: It holds the result., finish: stop }
