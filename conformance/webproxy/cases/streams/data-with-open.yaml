title: DATA may share a batch with its OPEN, and ids may fall
requirements: [WP-88]
steps:
  - connect
  - send: OPEN 9, DATA 9 early
  - send: OPEN 2, DATA 2 lower
  - receive: [9, early]
  - receive: [2, lower]
