title: A think block at the start of the text is not the answer
requirements: [AG-3]
splits: [character]
steps:
  - say: ["<think>They greet me.</think>\n", Hello!]
    expect: { text: { $trimmed: Hello! } }
