title: A query, an escaped path or a loose Authorization is a local 404
requirements: [WP-27]
steps:
  - load
  - create: { target: "{base}api/v1/session?", expect: local-404 }
  - create: { target: "{base}api/v1/%73ession", expect: local-404 }
  - create: { headers: ["+Authorization: Bearer {random}"], expect: local-404 }
  - create: { headers: ["Authorization: bearer {bootstrap}"], expect: local-404 }
  - create: { headers: ["Authorization: Bearer  {bootstrap}"], expect: local-404 }
  - create: { expect: success }
  - upgrade: { headers: ["+Sec-WebSocket-Protocol: chat"], expect: local-404 }
