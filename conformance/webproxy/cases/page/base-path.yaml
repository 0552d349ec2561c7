title: Under a base path, the page and the carrier move there and leave the root
requirements: [WP-226]
given: [base-path]
steps:
  - connect
  - open: 1
  - echo: 1
  - page: { target: "/?bridge={capability}", expect: local-404 }
  - delete: { target: /api/v1/session, expect: local-404 }
  - delete: { expect: success }
