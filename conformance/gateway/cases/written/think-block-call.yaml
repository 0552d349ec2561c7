title: A call inside a think block is not run
requirements: [AG-3]
apis: [chat]
steps:
  - ask: { tools: [read_file, write_file] }
    say:
      - "<think>I could do this: "
      - { name: write_file, arguments: { path: a, content: "" } }
      - " No, look first.</think>\n"
      - { name: read_file, arguments: { path: a } }
    expect: { calls: [{ name: read_file }] }
