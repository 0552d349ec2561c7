title: An over-long prompt gets 492 on both protocols
requirements: [UP-12]
run: { flow: too-long }
expect:
  - route: completion
    events: [error]
    data:
      error: { code: 492 }
  - route: submit
    status: 429
    body: { code: 492 }
