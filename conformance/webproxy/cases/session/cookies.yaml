title: An API request with a cookie is a local 404
requirements: [WP-41]
steps:
  - load
  - create: { headers: &cookie ["Cookie: a=1"], expect: local-404 }
  - session
  - up: { headers: *cookie, frames: OPEN 1, expect: local-404 }
  - delete: { headers: *cookie, expect: local-404 }
