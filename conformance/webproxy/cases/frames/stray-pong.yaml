title: A PONG that nobody asked for is ignored
requirements: [WP-83]
modes: [https, https-lanes, websocket]
steps:
  - connect
  - open: 1
  - send: PONG 0 *64
  - echo: 1
