title: Text after a call is kept, streamed or not
requirements: [CC-22.2]
needs: [tagged_calls]
splits: [character]
steps:
  - ask: { tools: [read_file] }
    say: ["Before. ", { name: read_file, arguments: { path: a } }, " After."]
    expect: { text: { $matches: '^Before\.\s*After\.$' }, calls: [{ arguments: { path: a } }] }
