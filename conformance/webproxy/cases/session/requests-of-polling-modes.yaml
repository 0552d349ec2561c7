title: An upload or poll in a WebSocket mode is a local 404 that harms nothing
requirements: [WP-62]
modes: [websocket, websocket-lanes]
steps:
  - connect
  - open: 1
  - up: { expect: local-404 }
  - down: { expect: local-404 }
  - echo: 1
