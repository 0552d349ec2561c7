title: A lane that is never polled holds up no other
requirements: [WP-133]
modes: [https-lanes]
steps:
  - connect
  - open: 1
  - push: [1, "*5000000"]
  - transfer: { streams: 1, bytes: 200000 }
