title: A reply that is only a fenced call object is a call
requirements: [AG-1]
apis: [chat]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ["```json\n{\"name\":\"read_file\",\"arguments\":{\"path\":\"a\"}}\n```"]
      - say: [{ name: read_file, arguments: { path: a } }]
    expect:
      $any:
        - { calls: [{ name: read_file, arguments: { path: a } }], text: { $trimmed: "" } }
        - { outcome: error }
