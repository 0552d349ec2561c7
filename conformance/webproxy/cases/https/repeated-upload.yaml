title: A repeated upload is acknowledged again and applied once
requirements: [WP-108]
modes: [https, https-lanes]
steps:
  - connect
  - open: 1
  - send: DATA 1 once
  - up: { frames: DATA 1 once, headers: ["X-Up-Seq: 2"], expect: { status: 204, headers: { X-Up-Ack: "2" } } }
  - receive: [1, once]
  - backend-got: [1, once]
