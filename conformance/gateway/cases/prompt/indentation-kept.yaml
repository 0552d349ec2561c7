title: Code in a message keeps its line breaks and its indentation
requirements: [TB-16]
stream: false
steps:
  - ask: { user: "Run this:\nif ALPHA:\n    BRAVO\n\n\n\tCHARLIE" }
    expect: { prompt: { $conveys: "ALPHA:\n    BRAVO\n\n\n\tCHARLIE" } }
