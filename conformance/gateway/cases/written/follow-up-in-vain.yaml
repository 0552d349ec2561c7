title: A follow-up that brings no call adds nothing to the answer
requirements: [AG-6]
steps:
  - ask: { tools: [read_file] }
    script: [{ say: [Let me check that.] }, { say: [There is nothing to check.] }]
    expect: { text: Let me check that., calls: [], finish: stop }
