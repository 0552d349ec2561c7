title: DELETE gets 204, also when it is repeated
requirements: [WP-61]
steps:
  - session
  - delete: { expect: { status: 204 } }
  - delete: { expect: { status: 204 } }
