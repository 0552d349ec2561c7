title: A lane that is never read holds up no other
requirements: [WP-169]
modes: [websocket-lanes]
steps:
  - connect
  - open: 1
  - push: [1, "*5000000"]
  - transfer: { streams: 1, bytes: 200000 }
