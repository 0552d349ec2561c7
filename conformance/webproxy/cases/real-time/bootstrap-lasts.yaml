title: A bootstrap token is still good after 110 seconds
requirements: [WP-50]
slow: true
steps:
  - load
  - wait-ms: 110000
  - create: { expect: success }
