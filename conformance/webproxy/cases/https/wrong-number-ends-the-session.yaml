title: A wrong number is a local 404 that ends the session
requirements: [WP-110]
modes: [https, https-lanes]
steps:
  - connect
  - open: 1
  - up: { headers: ["X-Up-Seq: 3"], expect: local-404 }
  - disconnected: 1
