title: A Windows path with single backslashes gains no tab or line break
requirements: [AG-4]
apis: [chat]
needs: [tagged_calls]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ['${open}{"name":"read_file","arguments":{"path":"C:\temp\notes.txt"}}${close}']
      - say: [{ name: read_file, arguments: { path: 'C:\temp\notes.txt' } }]
    expect: { $any: [{ calls: [{ arguments: { $exactly: { path: 'C:\temp\notes.txt' } } }] }, { outcome: error }] }
