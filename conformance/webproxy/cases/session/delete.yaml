title: DELETE closes every backend connection, and may be repeated
requirements: [WP-59, WP-60]
steps:
  - connect
  - open: 1
  - open: 2
  - delete: { expect: success }
  - disconnected: 1
  - disconnected: 2
  - delete: { expect: success-or-404 }
