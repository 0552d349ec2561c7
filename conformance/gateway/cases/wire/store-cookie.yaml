title: If a long prompt is uploaded, the object store is not sent the cookie
requirements: [TB-6]
apis: [chat]
stream: false
steps:
  - ask: { user: "${repeat 3000 lorem sum }" }
    expect: { outcome: { $not: open } }
