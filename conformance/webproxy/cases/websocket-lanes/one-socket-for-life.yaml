title: An id gets no second socket, while it is live or afterwards
requirements: [WP-86, WP-164, WP-165]
modes: [websocket-lanes]
steps:
  - connect
  - open: 1
  - upgrade: { expect: refused }
  - echo: 1
  - send: CLOSE 1
  - socket-closed: 1
  - upgrade: { expect: refused }
