title: A call object on a line after a sentence is a call
requirements: [AG-1]
apis: [chat]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ["It may be in there.\n{\"name\":\"read_file\",\"arguments\":{\"path\":\"a\"}}"]
      - say: [{ name: read_file, arguments: { path: a } }]
    expect:
      $any:
        - { calls: [{ name: read_file, arguments: { path: a } }], text: { $trimmed: It may be in there. } }
        - { outcome: error }
