title: At the limit of bootstrap tokens, a new visitor displaces the oldest unused token
requirements: [WP-58]
settings: { bootstraps: 1 }
steps:
  - page: { headers: ["X-Forwarded-For: 192.0.2.1"], expect: { status: 200 } }
  - keep-bootstrap
  - page: { headers: ["X-Forwarded-For: 192.0.2.2"], expect: { status: 200 } }
  - create: { token: "{kept}", expect: local-404 }
  - create: { expect: success }
