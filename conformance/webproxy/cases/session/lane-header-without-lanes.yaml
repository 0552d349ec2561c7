title: X-Lane-ID in https mode is a local 404 that harms nothing
requirements: [WP-62]
modes: [https]
steps:
  - connect
  - open: 1
  - up: { headers: ["X-Lane-ID: 1"], expect: local-404 }
  - down: { headers: ["X-Lane-ID: 0"], expect: local-404 }
  - echo: 1
