title: A bootstrap token is a local 404 after 125 seconds
requirements: [WP-20, WP-50]
slow: true
steps:
  - load
  - wait-ms: 125000
  - create: { expect: local-404 }
