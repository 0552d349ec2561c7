title: The grants for a stream add up to what it sent
requirements: [WP-183]
steps:
  - connect
  - open: 1
  - send: DATA 1 a, DATA 1 *1000, DATA 1 bc
  - credited: 1
