title: A secret is recognised wherever it stands in the head, escaped or not
requirements: [WP-25]
steps:
  - session
  - page: { target: "/files/x{session}y.txt", expect: local-404 }
  - page: { token: "{capability|escaped}", expect: local-404 }
  - page: { method: POST, expect: local-404 }
  - page: { target: /, headers: ["Referer: https://{host}/?bridge={capability}"], expect: local-404 }
  - page: { target: /, headers: ["Cookie: a=1; b={bootstrap|escaped}"], expect: local-404 }
  - page: { target: /, headers: ["X-Note: {session}"], expect: local-404 }
  - page: { target: /, method: POST, frames: "DATA 1 {session}", expect: public }
