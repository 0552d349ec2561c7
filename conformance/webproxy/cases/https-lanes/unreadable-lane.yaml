title: A missing or unreadable X-Lane-ID leaves the session alive
requirements: [WP-128]
modes: [https-lanes]
steps:
  - connect
  - open: 1
  - up: { headers: [-X-Lane-ID], expect: local-404 }
  - up: { headers: ["X-Lane-ID: 01"], expect: local-404 }
  - up: { headers: ["X-Lane-ID: 16777216"], expect: local-404 }
  - down: { headers: [-X-Lane-ID], expect: local-404 }
  - echo: 1
