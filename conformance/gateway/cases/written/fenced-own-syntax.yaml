title: A reply that is only a fenced call in the gateway's syntax is a call
requirements: [AG-1]
apis: [chat]
needs: [tagged_calls]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ["```\n${open}{\"name\":\"read_file\",\"arguments\":{\"path\":\"a\"}}${close}\n```"]
      - say: [{ name: read_file, arguments: { path: a } }]
    expect:
      $any:
        - { calls: [{ name: read_file, arguments: { path: a } }], text: { $trimmed: "" } }
        - { outcome: error }
