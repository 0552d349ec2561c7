title: Creation cannot be repeated once the session has ended
requirements: [WP-53]
steps:
  - session
  - delete: { expect: success }
  - await-session-end
  - create: { expect: local-404 }
