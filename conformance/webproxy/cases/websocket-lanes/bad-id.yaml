title: A lane's id is a plain decimal above zero
requirements: [WP-163, WP-168]
modes: [websocket-lanes]
steps:
  - session
  - upgrade: { lane: 0, expect: refused }
  - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-lane-v1.{session}.01"], expect: refused }
  - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-lane-v1.{session}.+1"], expect: refused }
  - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-lane-v1.{session}."], expect: refused }
  - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-v1.{session}"], expect: refused }
