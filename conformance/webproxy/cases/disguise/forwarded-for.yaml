title: X-Forwarded-For must hold one address
requirements: [WP-28]
given: [own-process]
steps:
  - page: { headers: ["X-Forwarded-For: 192.0.2.1, 192.0.2.2"], expect: local-404 }
  - page: { headers: ["X-Forwarded-For: unknown"], expect: local-404 }
  - page: { headers: ["X-Forwarded-For: 2001:db8::1"], expect: success }
