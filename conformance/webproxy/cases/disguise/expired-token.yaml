title: An expired bootstrap token is a local 404
requirements: [WP-20, WP-33]
settings: { bootstrap_lifetime_ms: 10 }
steps:
  - load
  - wait-ms: 15
  - create: { expect: local-404 }
