title: With no room for a session the answer is 503, and the token works later
requirements: [WP-33, WP-56, WP-57]
settings: { sessions: 1 }
steps:
  - session
  - load
  - create: { expect: { status: 503, headers: { Retry-After: "1" } } }
  - delete: { expect: success }
  - create-when-free
