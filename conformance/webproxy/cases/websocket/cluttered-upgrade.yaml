title: An upgrade with a bearer, a body or a second offer is a local 404
requirements: [WP-153]
modes: [websocket]
steps:
  - session
  - upgrade: { headers: ["Authorization: Bearer {random}"], expect: local-404 }
  - upgrade: { frames: PONG 0, expect: local-404 }
  - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-v1.{session}, chat"], expect: local-404 }
  - upgrade: { expect: success }
