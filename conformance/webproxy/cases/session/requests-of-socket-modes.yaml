title: An upgrade in an HTTPS mode is a local 404 that harms nothing
requirements: [WP-62]
modes: [https, https-lanes]
steps:
  - connect
  - open: 1
  - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-v1.{session}"], expect: local-404 }
  - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-lane-v1.{session}.2"], expect: local-404 }
  - echo: 1
