title: A CLOSE from either end is followed by the end of the socket
requirements: [WP-172]
modes: [websocket-lanes]
steps:
  - connect
  - open: 1
  - open: 2
  - send: CLOSE 1
  - socket-closed: 1
  - hang-up: 2
  - closed: 2
  - socket-closed: 2
