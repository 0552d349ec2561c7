title: A poll of a lane that is unopened or forgotten leaves the session alive
requirements: [WP-142]
modes: [https-lanes]
settings: { tombstones: 1 }
steps:
  - connect
  - open: 9
  - down: { lane: 1, expect: local-404 }
  - send: OPEN 1, CLOSE 1
  - send: OPEN 2, CLOSE 2
  - down: { lane: 1, expect: local-404 }
  - park: 0
  - echo: 9
