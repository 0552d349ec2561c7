title: The page, the creation and its repeat may come from three addresses
requirements: [WP-54]
steps:
  - page: { headers: ["X-Forwarded-For: 192.0.2.1"], expect: { status: 200 } }
  - create: { headers: ["X-Forwarded-For: 192.0.2.2"], expect: success }
  - create:
      headers: ["X-Forwarded-For: 192.0.2.3"]
      expect: { status: 200, headers: { X-Session-Token: "{session}" } }
