title: The handshake names the offered subprotocol, and tolerates cookies
requirements: [WP-42, WP-145]
modes: [websocket]
steps:
  - session
  - upgrade:
      headers: ["Cookie: a=1"]
      expect: { status: 101, headers: { Sec-WebSocket-Protocol: "tproxy-v1.{session}" } }
  - open: 1
  - echo: 1
