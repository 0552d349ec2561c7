title: Announcements and broken calls together spend at most four turns
requirements: [GW-8]
apis: [chat]
steps:
  - ask: { tools: [write_file], tool_choice: auto }
    script:
      - say: [Now I will write the file.]
      - say: [{ name: write_file, arguments: { path: a } }]
      - say: [Now I will write the file.]
      - say: [{ name: write_file, arguments: { path: a } }]
      - say: [Now I will write the file.]
    expect: { outcome: { $any: [answer, error] }, submits: { $max: 4 }, calls: [] }
