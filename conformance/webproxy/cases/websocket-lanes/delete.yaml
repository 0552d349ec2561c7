title: DELETE closes every lane's socket
requirements: [WP-59, WP-176]
modes: [websocket-lanes]
steps:
  - connect
  - open: 1
  - upgrade: { lane: 2, expect: success }
  - delete: { expect: success }
  - socket-closed: 1
  - socket-closed: 2
