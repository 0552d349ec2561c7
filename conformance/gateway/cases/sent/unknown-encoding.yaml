title: A body in an unknown encoding is refused by name
requirements: [AG-21]
stream: false
steps:
  - ask: { headers: { content-encoding: snappy } }
    expect: { status: 415, raw: { $contains: snappy }, submits: 0 }
