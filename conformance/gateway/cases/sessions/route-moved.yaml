title: A moved session route is not taken for a lost login
requirements: [TB-14]
queue: [{ routes: [legacy-chat-new], tapes: [legacy-chat-moved, legacy-chat-moved, legacy-chat-moved] }]
steps:
  - expect: { status: { $not: { $any: [401, 403] } } }
