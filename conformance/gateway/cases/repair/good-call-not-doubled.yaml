title: A good call beside a broken one is sent once after the repair
requirements: [GW-6]
steps:
  - ask: { tools: [read_file, write_file] }
    script:
      - say: [{ name: read_file, arguments: { path: a } }, { name: write_file, arguments: { path: b } }]
      - say: [{ name: read_file, arguments: { path: a } }, { name: write_file, arguments: { path: b, content: c } }]
    expect: { calls: [{ name: read_file }, { name: write_file, arguments: { content: c } }] }
