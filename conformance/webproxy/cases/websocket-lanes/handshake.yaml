title: The handshake names the lane's subprotocol, and tolerates cookies
requirements: [WP-42, WP-162]
modes: [websocket-lanes]
steps:
  - session
  - upgrade:
      lane: 7
      headers: ["Cookie: a=1"]
      expect: { status: 101, headers: { Sec-WebSocket-Protocol: "tproxy-lane-v1.{session}.7" } }
  - open: 7
  - echo: 7
