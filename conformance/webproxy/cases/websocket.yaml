# WebSockets, with lanes and without.

- name: handshake
  title: The handshake names the offered subprotocol, and tolerates cookies
  requirements: [WP-42, WP-145]
  modes: &shared [websocket]
  steps:
    - session
    - upgrade:
        headers: ["Cookie: a=1"]
        expect: { status: 101, headers: ["Sec-WebSocket-Protocol: tproxy-v1.{session}"] }
    - open: 1
    - echo: 1

- name: wrong-subprotocol
  title: An upgrade with a wrong subprotocol is refused
  requirements: [WP-146]
  modes: &sockets [websocket, websocket-lanes]
  steps:
    - session
    - upgrade: { headers: [-Sec-WebSocket-Protocol], expect: unserved }
    - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-v2.{session}"], expect: local-404 }
    - upgrade: { headers: ["Sec-WebSocket-Protocol: {session}"], expect: local-404 }

- name: cluttered-upgrade
  title: An upgrade with a bearer, a body or a second offer is a local 404
  requirements: [WP-153]
  modes: *shared
  steps:
    - session
    - upgrade: { headers: ["Authorization: Bearer {random}"], expect: local-404 }
    - upgrade: { frames: PONG 0, expect: local-404 }
    - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-v1.{session}, chat"], expect: local-404 }
    - upgrade: { expect: success }

- name: text
  title: A text message is rejected
  requirements: [WP-149]
  modes: *shared
  steps: [connect, open: 1, reject-text: DATA 1 text, backend-got: [1, ""]]

- name: bad-message
  title: An oversized or malformed message is rejected
  requirements: [WP-147, WP-150, WP-151]
  modes: *shared
  each: ["{oversized}", hex 02 000001 00000009 637574]
  steps: [connect, open: 1, reject: "{each}", backend-got: [1, ""]]

- name: second-socket
  title: A session's second socket is refused
  requirements: [WP-152]
  modes: *shared
  steps:
    - connect
    - upgrade: { expect: refused }

- name: socket-lost
  title: Losing the socket ends every stream
  requirements: [WP-104, WP-154]
  modes: *shared
  steps: [connect, open: 1, open: 2, drop-socket: 1, disconnected: 1, disconnected: 2]

- name: no-resumption
  title: The first socket outlives a second, and cannot be replaced once it is lost
  requirements: [WP-155]
  modes: *shared
  steps:
    - connect
    - open: 1
    - upgrade: { expect: local-404 }
    - echo: 1
    - drop-socket: 1
    - disconnected: 1
    - upgrade: { expect: local-404 }

- name: ping
  title: An idle socket is pinged
  requirements: [WP-156, WP-168]
  modes: *sockets
  settings: { long_poll_ms: 10 }
  steps: [session, await-ping]

- name: silent-peer
  title: A socket whose peer never answers is closed
  requirements: [WP-157, WP-168]
  modes: *sockets
  settings: { long_poll_ms: 10 }
  steps: [session, stay-silent]
