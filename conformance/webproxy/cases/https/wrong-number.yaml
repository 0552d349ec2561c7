title: A gap, an old number, or the last one with other bytes is not accepted
requirements: [WP-109]
modes: [https, https-lanes]
each: ["4", "1", "2"]
steps:
  - connect
  - open: 1
  - send: DATA 1 good
  - receive: [1, good]
  - up: { frames: DATA 1 evil, headers: ["X-Up-Seq: {each}"], expect: refused }
  - backend-got: [1, good]
