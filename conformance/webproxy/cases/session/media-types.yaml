title: A body needs exactly the binary media type, and other requests have neither
requirements: [WP-44]
modes: [https, https-lanes]
steps:
  - load
  - create: { headers: [-Content-Type], expect: local-404 }
  - create: { headers: ["Content-Type: application/octet-stream; a=1"], expect: local-404 }
  - create: { headers: ["Content-Type: Application/Octet-Stream"], expect: success }
  - open: 1
  - up: { headers: ["Content-Type: text/plain"], expect: local-404 }
  - down: { headers: ["Content-Type: application/octet-stream"], expect: local-404 }
  - down: { frames: PONG 0, expect: local-404 }
  - delete: { frames: PONG 0, expect: local-404 }
  - delete: { headers: [Content-Type], expect: success }
