title: A function element that is never closed is a call
requirements: [AG-1]
apis: [chat]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ["我来读取这个文件。<function=read_file>\n<parameter=path>a</parameter>"]
      - say: [{ name: read_file, arguments: { path: a } }]
    expect:
      $any:
        - { calls: [{ name: read_file, arguments: { path: a } }], text: { $trimmed: 我来读取这个文件。 } }
        - { outcome: error }
