title: HELLO is answered with WELCOME, a token, cursor 0 and the mode
requirements: [WP-29, WP-36, WP-38, WP-43, WP-46, WP-72]
steps:
  - load
  - create:
      expect:
        status: 200
        frames: WELCOME 0
        headers:
          Content-Type: application/octet-stream
          X-Session-Token: { $matches: "^[A-Za-z0-9_-]{42}[048AEIMQUYcgkosw]$" }
          X-Down-Cursor: "0"
          X-Carrier-Mode: "{mode}"
