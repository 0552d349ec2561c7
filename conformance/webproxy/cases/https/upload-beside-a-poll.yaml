title: An upload is served while a poll is parked
requirements: [WP-125]
modes: [https, https-lanes]
steps:
  - connect
  - open: 1
  - park: 1
  - send: DATA 1 a
  - parked: [1, { status: 200 }]
