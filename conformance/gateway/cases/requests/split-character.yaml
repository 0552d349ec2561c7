title: A request whose bytes arrive split inside a character is read whole
requirements: [CC-6]
stream: false
steps:
  - ask: { user: "Say é雨🐇 again.", split_body: inside_characters }
    expect: { prompt: { $conveys: Say é雨🐇 again. } }
