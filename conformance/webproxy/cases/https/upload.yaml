title: Each next upload is applied and acknowledged
requirements: [WP-107, WP-127]
modes: [https, https-lanes]
steps:
  - connect
  - up: { frames: OPEN 1, expect: { status: 204, headers: { X-Up-Ack: "1" } } }
  - up: { frames: DATA 1 text, expect: { status: 204, headers: { X-Up-Ack: "2" } } }
  - receive: [1, text]
