title: The local 404 has the reference's text, and no carrier answer is cached
requirements: [WP-24]
modes: [https, https-lanes]
steps:
  - page: { target: "/x?bridge={capability}", expect: { status: 404, body: "404 page not found\n" } }
  - load
  - create: { expect: { status: 200, headers: { Cache-Control: no-store } } }
  - up: { frames: OPEN 1, expect: { status: 204, headers: { Cache-Control: no-store } } }
