title: Tabbit's other headers do not follow a redirect to another origin
requirements: [TB-6.1]
queue:
  - routes: [panel-session, create-room, legacy-list, legacy-create, legacy-session-new, legacy-chat-new]
    tapes: [redirect-elsewhere]
steps:
  - expect: { outcome: { $any: [answer, error] } }
