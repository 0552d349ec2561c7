title: An upgrade with a wrong subprotocol is refused
requirements: [WP-146]
modes: [websocket, websocket-lanes]
steps:
  - session
  - upgrade: { headers: [-Sec-WebSocket-Protocol], expect: unserved }
  - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-v2.{session}"], expect: local-404 }
  - upgrade: { headers: ["Sec-WebSocket-Protocol: {session}"], expect: local-404 }
