title: Chunks that have queued are merged into payloads of 1 MiB at most
requirements: [WP-78]
steps:
  - connect
  - open: 1
  - push: [1, "*2500000"]
  - receive: [1, "*2500000"]
