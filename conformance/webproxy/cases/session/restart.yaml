title: No session or bootstrap token survives a restart, and a new load works
requirements: [WP-34]
given: [own-process]
steps:
  - session
  - load
  - restart
  - create: { expect: unserved }
  - up: { frames: OPEN 1, expect: unserved }
  - upgrade: { expect: unserved }
  - connect
  - transfer: { streams: 1, bytes: 10 }
