title: Frames for a stream that has just closed harm nothing
requirements: [WP-100]
modes: [https, https-lanes, websocket]
steps:
  - connect
  - open: 1
  - open: 2
  - hang-up: 1
  - closed: 1
  - send: DATA 1 late, WINDOW 1 1, CLOSE 1
  - send: CLOSE 1
  - echo: 2
