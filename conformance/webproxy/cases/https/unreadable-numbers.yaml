title: An unreadable number, or an empty or oversized body, leaves the session alive
requirements: [WP-111]
modes: [https, https-lanes]
steps:
  - connect
  - open: 1
  - up: { headers: [-X-Up-Seq], expect: local-404 }
  - up: { headers: ["X-Up-Seq: 0"], expect: local-404 }
  - up: { headers: ["X-Up-Seq: 02"], expect: local-404 }
  - up: { headers: ["X-Up-Seq: +2"], expect: local-404 }
  - up: { headers: ["X-Up-Seq: 18446744073709551616"], expect: local-404 }
  - down: { headers: [-X-Down-Cursor], expect: local-404 }
  - down: { headers: ["X-Down-Cursor: 00"], expect: local-404 }
  - up: { frames: "", expect: local-404 }
  - up: { frames: "{oversized}", expect: refused }
  - echo: 1
