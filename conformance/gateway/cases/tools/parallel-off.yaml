title: With parallel calls off, at most one of three is sent
requirements: [CC-25]
steps:
  - ask: { tools: [read_file], parallel_calls: false }
    say:
      - { name: read_file, arguments: { path: a } }
      - { name: read_file, arguments: { path: b } }
      - { name: read_file, arguments: { path: c } }
    expect:
      text: { $lacks: read_file }
      $any:
        - { outcome: answer, calls: [{ name: read_file }] }
        - { outcome: error, calls: { $length: { $max: 1 } }, submits: { $min: 1 } }
