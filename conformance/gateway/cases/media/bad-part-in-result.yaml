title: A broken image in a tool result becomes a placeholder, so that the agent can go on
requirements: [CC-20.1]
stream: false
needs: [images]
steps:
  - ask:
      then:
        - call: { id: call_1, name: capture, arguments: {} }
        - result: { id: call_1, content: [text: The SCREEN., image: "%%% not base64 %%%"] }
    expect: { prompt: { $contains: SCREEN, $matches: "(?i)image|omitted|left out" }, uploads: [] }
