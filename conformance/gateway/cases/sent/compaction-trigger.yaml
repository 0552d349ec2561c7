title: A `compaction_trigger` does not get an ordinary answer
requirements: [AG-12]
apis: [responses]
stream: false
steps:
  - ask: { with: { input: [{ role: user, content: "Go. ${tape}" }, { type: compaction_trigger }] } }
    expect: { $any: [{ body: { output: { $some: { type: compaction } } } }, { outcome: error }] }
