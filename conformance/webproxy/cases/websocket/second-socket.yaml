title: A session's second socket is refused
requirements: [WP-152]
modes: [websocket]
steps:
  - connect
  - upgrade: { expect: refused }
