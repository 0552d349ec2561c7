title: An OPEN of a closed id makes no connection
requirements: [WP-86]
modes: [https, https-lanes, websocket]
steps:
  - connect
  - open: 1
  - send: CLOSE 1
  - offer: OPEN 1
  - connections: 1
