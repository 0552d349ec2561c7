title: Lane 0 carries no stream
requirements: [WP-129]
modes: [https-lanes]
steps:
  - connect
  - open: 1
  - up: { lane: 0, frames: DATA 1 astray, expect: refused }
  - backend-got: [1, ""]
