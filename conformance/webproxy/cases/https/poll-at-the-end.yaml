title: A poll that is parked when the session ends gets a local 404
requirements: [WP-126]
modes: [https, https-lanes]
steps:
  - connect
  - open: 1
  - park: 1
  - delete: { expect: success }
  - parked: [1, local-404]
