title: A token with the wrong method is a local 404
requirements: [WP-17, WP-22, WP-33]
steps:
  - session
  - create: { method: PUT, expect: local-404 }
  - up: { method: PUT, expect: local-404 }
  - down: { method: GET, expect: local-404 }
  - upgrade: { method: POST, expect: local-404 }
