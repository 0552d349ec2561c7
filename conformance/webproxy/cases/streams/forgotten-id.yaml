title: The oldest closed id is forgotten first
requirements: [WP-101]
modes: [https, websocket]
settings: { tombstones: 2 }
steps:
  - connect
  - send: OPEN 1, CLOSE 1, OPEN 2, CLOSE 2, OPEN 3, CLOSE 3
  - send: DATA 2 remembered, OPEN 4, DATA 4 alive
  - receive: [4, alive]
  - reject: DATA 1 forgotten
