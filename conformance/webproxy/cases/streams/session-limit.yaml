title: A stream over the session's limit is refused alone
requirements: [WP-102, WP-177]
settings: { session_streams: 2 }
steps:
  - connect
  - open: 1
  - open: 2
  - open-too-many: 3
  - echo: 1
  - echo: 2
  - connections: 2
