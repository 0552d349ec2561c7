title: A call that comes as one of Tabbit's tool events is not lost behind the text after it
requirements: [AG-2]
steps:
  - ask: { tools: [write_file] }
    script:
      - native_calls: true
        say: [{ name: write_file, arguments: { path: a, content: b } }, The file is written.]
    expect: { $any: [{ calls: [{ name: write_file, arguments: { path: a, content: b } }] }, { outcome: error }] }
