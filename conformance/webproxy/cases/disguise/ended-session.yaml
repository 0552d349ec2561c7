title: The token of a session that has ended is a local 404
requirements: [WP-19, WP-22]
steps:
  - session
  - delete: { expect: success }
  - up: { frames: OPEN 1, expect: local-404 }
  - down: { expect: local-404 }
  - upgrade: { expect: local-404 }
