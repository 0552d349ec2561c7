title: A poll with nothing to deliver ends in 204 and its own cursor
requirements: [WP-119]
modes: [https, https-lanes]
slow: true
steps:
  - connect
  - open: 1
  - down: { expect: { status: 204, frames: "", headers: { X-Down-Cursor: "0" } } }
