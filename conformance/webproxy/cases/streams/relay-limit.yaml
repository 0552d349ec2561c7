# In a second session, so that no limit of one session can be what refuses the stream.
title: A stream over the relay's limit is refused alone
requirements: [WP-102, WP-177]
settings: { relay_streams: 1 }
steps:
  - connect
  - open: 1
  - switch-session
  - connect
  - open-too-many: 2
  - open-too-many: 3
  - switch-session
  - echo: 1
