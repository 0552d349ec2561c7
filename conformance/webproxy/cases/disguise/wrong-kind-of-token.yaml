title: A token of the other kind is a local 404
requirements: [WP-21, WP-33]
steps:
  - session
  - create: { token: "{session}", expect: local-404 }
  - up: { token: "{bootstrap}", frames: OPEN 1, expect: local-404 }
  - down: { token: "{bootstrap}", expect: local-404 }
  - delete: { token: "{bootstrap}", expect: local-404 }
  - upgrade: { token: "{bootstrap}", expect: local-404 }
