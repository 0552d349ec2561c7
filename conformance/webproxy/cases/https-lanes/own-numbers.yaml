title: Each lane counts for itself, and no poll displaces another lane's
requirements: [WP-133, WP-135]
modes: [https-lanes]
steps:
  - connect
  - open: 1
  - open: 2
  - park: 1
  - park: 2
  - push: [2, b]
  - parked: [2, { status: 200, frames: DATA 2 b, headers: { X-Down-Cursor: "1" } }]
  - push: [1, a]
  - parked: [1, { status: 200, frames: DATA 1 a, headers: { X-Down-Cursor: "1" } }]
