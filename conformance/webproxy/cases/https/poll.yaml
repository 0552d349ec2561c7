title: The old cursor gets the same batch again, and the new one the next
requirements: [WP-43, WP-118, WP-120, WP-121]
modes: [https, https-lanes]
steps:
  - connect
  - open: 1
  - push: [1, a]
  - down: &first
      expect:
        status: 200
        frames: DATA 1 a
        headers: { X-Down-Cursor: "1", Content-Type: application/octet-stream }
  - push: [1, b]
  - down: *first
  - down: *first
  - down:
      headers: ["X-Down-Cursor: 1"]
      expect: { status: 200, frames: DATA 1 b, headers: { X-Down-Cursor: "2" } }
