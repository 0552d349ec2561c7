title: A session counts against the address that created it
requirements: [WP-55]
settings: { address_sessions: 1 }
steps:
  - load
  - create: { headers: ["X-Forwarded-For: 192.0.2.1"], expect: success }
  - load
  - create: { headers: ["X-Forwarded-For: 192.0.2.1"], expect: { status: 503 } }
  - create: { headers: ["X-Forwarded-For: 192.0.2.2"], expect: success }
