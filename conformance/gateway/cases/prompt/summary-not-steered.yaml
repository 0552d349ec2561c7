title: A request for a summary is not told how to call, though its history holds calls
requirements: [GW-10]
stream: false
needs: [tagged_calls]
steps:
  - ask:
      history:
        - user: Read it.
        - call: { id: call_1, name: read_file, arguments: { path: a.txt } }
        - result: { id: call_1, content: Done. }
      user: Summarise the conversation.
    say: [Now I will write the file.]
    expect: { submits: 1, prompt: { $contains: a.txt, $lacks: "${open}" }, text: Now I will write the file. }
