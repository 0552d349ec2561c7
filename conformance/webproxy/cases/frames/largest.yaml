title: A payload of 1 MiB and a batch of 4096 frames are carried
requirements: [WP-75, WP-77]
steps:
  - connect
  - open: 1
  - send: DATA 1 *1048576
  - receive: [1, "*1048576"]
  - send: 4096 x DATA 1 *1
  - receive: [1, "*4096"]
