title: A capability on any other path is a local 404
requirements: [WP-6, WP-16, WP-22]
steps:
  - page: { target: "/index.html?bridge={capability}", expect: local-404 }
  - page: { target: "{base}api/v1/session?bridge={capability}", expect: local-404 }
