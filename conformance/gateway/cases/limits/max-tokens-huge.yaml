title: A limit that is far too large is accepted
requirements: [CC-18]
stream: false
steps:
  - ask: { max_tokens: 9000000000 }
    expect: { text: { $counts_to: 30 }, finish: stop }
