title: Without a secret, every path and method is the public site's
requirements: [WP-12, WP-14]
steps:
  - page: { target: /, expect: public }
  - page: { target: "/a%20b/c?d=e&f", method: PATCH, frames: DATA 1 body, expect: public }
  - page: { target: "{base}api/v1/session", method: OPTIONS, expect: public }
  - create: { headers: [-Authorization], expect: public }
  - up: { headers: ["Authorization: Basic dTpw", "Cookie: a=1"], expect: public }
