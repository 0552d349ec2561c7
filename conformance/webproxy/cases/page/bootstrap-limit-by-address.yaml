title: An address that has its share of unused tokens gets a local 404, and others get the page
requirements: [WP-55, WP-58]
settings: { address_bootstraps: 1 }
steps:
  - page: { headers: ["X-Forwarded-For: 192.0.2.1"], expect: { status: 200 } }
  - page: { headers: ["X-Forwarded-For: 192.0.2.1"], expect: local-404 }
  - page: { headers: ["X-Forwarded-For: 192.0.2.2"], expect: { status: 200 } }
