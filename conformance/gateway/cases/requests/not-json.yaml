title: A body that is not JSON is refused
requirements: [GW-2]
stream: false
steps:
  - ask: { raw: '{"model": "${model}", "messages": [{"content": "${tape}"' }
    expect: { status: { $min: 400, $max: 499 }, submits: 0 }
