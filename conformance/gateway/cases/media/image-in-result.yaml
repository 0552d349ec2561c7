title: An image in a tool result is uploaded
requirements: [CC-20.1]
apis: [responses, messages]
stream: false
needs: [images]
steps:
  - ask:
      then:
        - call: { id: call_1, name: screenshot, arguments: {} }
        - result: { id: call_1, content: [text: The SCREEN., image: "${png}"] }
    expect: { prompt: { $contains: SCREEN }, uploads: [{ base64: "${png}" }] }
