title: A second OPEN of a live id makes no connection
requirements: [WP-86]
steps:
  - connect
  - open: 1
  - offer: OPEN 1
  - connections: 1
