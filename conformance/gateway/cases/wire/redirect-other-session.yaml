title: A redirect to another session is not followed
requirements: [TB-15]
protocols: [v3]
queue: [{ routes: [submit], tapes: [redirect-other-session] }]
steps:
  - expect: { outcome: error, sessions: { $max: 1 } }
