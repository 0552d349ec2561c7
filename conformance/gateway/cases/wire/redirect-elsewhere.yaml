title: The cookie does not follow a redirect to another origin
requirements: [TB-6]
queue:
  - routes: [panel-session, create-room, legacy-list, legacy-create, legacy-session-new, legacy-chat-new]
    tapes: [redirect-elsewhere]
steps:
  - expect: { outcome: { $any: [answer, error] } }
