title: A violation on one polled lane ends the whole session
requirements: [WP-82]
modes: [https-lanes]
steps:
  - connect
  - open: 1
  - open: 2
  - up: { frames: "DATA 1 spoilt, OPEN 1", expect: local-404 }
  - disconnected: 2
  - backend-got: [1, ""]
