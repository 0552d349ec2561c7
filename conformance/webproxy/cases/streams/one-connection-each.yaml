title: Each OPEN makes one backend connection, which gets that stream's bytes alone
requirements: [WP-87, WP-89]
steps:
  - connect
  - open: 1
  - open: 16777215
  - send: DATA 1 first
  - send: DATA 16777215 second
  - receive: [16777215, second]
  - receive: [1, first]
  - backend-got: [1, first]
  - backend-got: [16777215, second]
  - connections: 2
