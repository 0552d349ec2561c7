title: A bad creation body is a local 404 that leaves the token usable
requirements: [WP-49]
steps:
  - load
  - create: { frames: "", expect: local-404 }
  - create: { frames: 2 x HELLO 0, expect: local-404 }
  - create: { frames: 8 x HELLO 0, expect: local-404 }
  - create: { expect: success }
