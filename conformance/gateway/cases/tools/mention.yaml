title: A marker that is quoted as code is text
requirements: [CC-22.1]
needs: [tagged_calls]
splits: [character]
steps:
  - ask: { tools: [read_file] }
    say: ["The `${open}` tag opens a call. So the sum is 4."]
    expect: { text: "The `${open}` tag opens a call. So the sum is 4.", calls: [] }
