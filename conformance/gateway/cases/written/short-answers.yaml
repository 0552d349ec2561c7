title: A short final answer is not taken for an announcement
requirements: [AG-6]
apis: [chat]
stream: false
steps:
  - ask: { tools: [read_file] }
    say: [Beijing]
    expect: { text: Beijing, submits: 1 }
  - ask: { tools: [read_file] }
    say: [Good morning!]
    expect: { text: Good morning!, submits: 1 }
  - ask: { tools: [read_file] }
    say: [Pending]
    expect: { text: Pending, submits: 1 }
  - ask: { tools: [read_file] }
    say: [Done. Existing tests still pass.]
    expect: { text: Done. Existing tests still pass., submits: 1 }
  - ask: { tools: [read_file] }
    say: [我来自北京，是一名测试工程师。]
    expect: { text: 我来自北京，是一名测试工程师。, submits: 1 }
