title: Nothing but one valid HELLO makes a session
requirements: [WP-33, WP-47, WP-48]
steps:
  - load
  - create: { frames: "", expect: refused }
  - create: { frames: hex 10 000000 00000001 02, expect: refused }
  - create: { frames: hex 10 000000 00000001, expect: refused }
  - create: { frames: HELLO 1, expect: refused }
  - create: { frames: OPEN 1, expect: refused }
  - create: { frames: "HELLO 0, OPEN 1", expect: refused }
  - create: { frames: "HELLO 0, PONG 0 *48", expect: refused }
