title: A violation spoils its whole batch and ends the session
requirements: [WP-81, WP-82]
modes: [https, websocket]
each:
  - hex 7e 000001 00000000
  - hex 02 0000
  - PING 0
  - HELLO 0
  - PONG 0 *65
  - OPEN 1
  - OPEN 3 payload
  - WINDOW 3 1
steps:
  - connect
  - open: 1
  - reject: "DATA 1 spoilt, {each}"
  - disconnected: 1
  - backend-got: [1, ""]
  - await-session-end
  - create: { expect: local-404 }
