title: A turn goes to a session that Tabbit issued
requirements: [TB-12]
apis: [chat]
stream: false
steps:
  - expect: { session: { $matches: . } }
