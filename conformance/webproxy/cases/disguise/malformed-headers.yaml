title: A token with malformed headers is a local 404
requirements: [WP-18, WP-22, WP-38]
modes: [https, https-lanes]
steps:
  - connect
  - open: 1
  - up: { headers: ["X-Up-Seq: two"], expect: local-404 }
  - down: { headers: ["X-Down-Cursor: -1"], expect: local-404 }
  - up: { headers: ["Authorization: Token {session}"], expect: local-404 }
