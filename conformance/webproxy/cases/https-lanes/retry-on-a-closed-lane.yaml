title: A closed lane's last upload can still be repeated
requirements: [WP-136, WP-138]
modes: [https-lanes]
steps:
  - connect
  - open: 1
  - send: CLOSE 1
  - lane-closed: 1
  - up: { frames: CLOSE 1, headers: ["X-Up-Seq: 2"], expect: { status: 204, headers: { X-Up-Ack: "2" } } }
