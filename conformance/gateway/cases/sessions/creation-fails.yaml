title: When no session can be had, the request fails and the login is not blamed
requirements: [TB-14]
queue:
  - routes: [panel-session, create-room, legacy-list, legacy-create, legacy-session-new, legacy-chat-new]
    tapes: [error-500, error-500, error-500, error-500, error-500, error-500]
steps:
  - expect: { outcome: error, status: { $not: 401 }, submits: 0 }
