title: A lane reports itself closed only when all of it is acknowledged
requirements: [WP-136]
modes: [https-lanes]
steps:
  - connect
  - open: 1
  - hang-up: 1
  - down: &close { expect: { status: 200, frames: CLOSE 1 } }
  - down: *close
  - lane-closed: 1
