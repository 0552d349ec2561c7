title: Any other cursor is a local 404 that ends the session
requirements: [WP-122]
modes: [https, https-lanes]
steps:
  - connect
  - open: 1
  - down: { headers: ["X-Down-Cursor: 1"], expect: local-404 }
  - disconnected: 1
