title: The first piece of text is not lost, nor the space before the second
requirements: [TB-22, CC-21]
splits: [whole, character]
steps:
  - say: [Good, " day", ".\n\n", "  Indented."]
    expect: { text: "Good day.\n\n  Indented." }
