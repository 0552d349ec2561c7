title: A newer poll takes the parked one's place, and is not refused
requirements: [WP-123, WP-124, WP-135]
modes: [https, https-lanes]
steps:
  - connect
  - open: 1
  - park: 1
  - park: 1
  - push: [1, a]
  - parked: [1, { status: 200, frames: DATA 1 a }]
