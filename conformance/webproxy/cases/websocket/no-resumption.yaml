title: The first socket outlives a second, and cannot be replaced once it is lost
requirements: [WP-155]
modes: [websocket]
steps:
  - connect
  - open: 1
  - upgrade: { expect: local-404 }
  - echo: 1
  - drop-socket: 1
  - disconnected: 1
  - upgrade: { expect: local-404 }
