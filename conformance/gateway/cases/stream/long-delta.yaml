title: One huge upstream delta is streamed in smaller ones
requirements: [CC-6.1]
# The closing events of Responses repeat the whole text, and so cannot be short.
apis: [chat, messages]
stream: true
steps:
  - say: ["${repeat 30000 雨}"]
    expect: { text: "${repeat 30000 雨}", longest_line: { $max: 40000 } }
