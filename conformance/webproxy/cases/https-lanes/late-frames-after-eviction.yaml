title: Late frames for a forgotten lane are acknowledged and ignored
requirements: [WP-140]
modes: [https-lanes]
settings: { tombstones: 1 }
steps:
  - connect
  - open: 9
  - send: OPEN 1, CLOSE 1
  - send: OPEN 2, CLOSE 2
  - send: DATA 1 late, WINDOW 1 1, CLOSE 1
  - echo: 9
