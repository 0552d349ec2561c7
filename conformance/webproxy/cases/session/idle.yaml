title: A session whose carrier stays away is closed, at the latest by the next sweep
requirements: [WP-63]
settings: { session_idle_ms: 10, long_poll_ms: 5 }
steps:
  - session
  - await-session-end
  - up: { frames: OPEN 1, expect: local-404 }
  - upgrade: { expect: local-404 }
