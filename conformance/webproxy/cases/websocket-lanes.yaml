# What websocket-lanes adds.

- name: handshake
  title: The handshake names the lane's subprotocol, and tolerates cookies
  requirements: [WP-42, WP-162]
  modes: &lanes [websocket-lanes]
  steps:
    - session
    - upgrade:
        lane: 7
        headers: ["Cookie: a=1"]
        expect: { status: 101, headers: ["Sec-WebSocket-Protocol: tproxy-lane-v1.{session}.7"] }
    - open: 7
    - echo: 7

- name: bad-id
  title: A lane's id is a plain decimal above zero
  requirements: [WP-163, WP-168]
  modes: *lanes
  steps:
    - session
    - upgrade: { lane: 0, expect: refused }
    - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-lane-v1.{session}.01"], expect: refused }
    - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-lane-v1.{session}.+1"], expect: refused }
    - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-lane-v1.{session}."], expect: refused }
    - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-v1.{session}"], expect: refused }

- name: one-socket-for-life
  title: An id gets no second socket, while it is live or afterwards
  requirements: [WP-86, WP-164, WP-165]
  modes: *lanes
  steps:
    - connect
    - open: 1
    - upgrade: { expect: refused }
    - echo: 1
    - send: CLOSE 1
    - socket-closed: 1
    - upgrade: { expect: refused }

- name: no-open
  title: A lane that does not start with OPEN makes no connection
  requirements: [WP-166]
  modes: *lanes
  each: [DATA 1 unopened, "DATA 1 early, OPEN 1"]
  steps: [connect, offer: "{each}", connections: 0]

- name: stalled-lane
  title: A lane that is never read holds up no other
  requirements: [WP-169]
  modes: *lanes
  steps:
    - connect
    - open: 1
    - push: [1, "*5000000"]
    - transfer: { streams: 1, bytes: 200000 }

- name: socket-lost
  title: Losing a lane's socket ends that stream alone
  requirements: [WP-170]
  modes: *lanes
  steps: [connect, open: 1, open: 2, drop-socket: 1, disconnected: 1, echo: 2, open: 3]

- name: close-ends-the-socket
  title: A CLOSE from either end is followed by the end of the socket
  requirements: [WP-172]
  modes: *lanes
  steps:
    - connect
    - open: 1
    - open: 2
    - send: CLOSE 1
    - socket-closed: 1
    - hang-up: 2
    - closed: 2
    - socket-closed: 2

- name: bad-message
  title: An oversized, malformed or foreign message closes its own lane only
  requirements: [WP-167, WP-173]
  modes: *lanes
  each: ["{oversized}", hex 02 000001 00000009 637574, DATA 2 astray]
  steps:
    - connect
    - open: 1
    - open: 2
    - reject: "{each}"
    - disconnected: 1
    - echo: 2
    - backend-got: [1, ""]

- name: text
  title: A text message closes its own lane only
  requirements: [WP-173]
  modes: *lanes
  steps: [connect, open: 1, open: 2, reject-text: DATA 1 text, echo: 2, backend-got: [1, ""]]

- name: delete
  title: DELETE closes every lane's socket
  requirements: [WP-59, WP-176]
  modes: *lanes
  steps:
    - connect
    - open: 1
    - upgrade: { lane: 2, expect: success }
    - delete: { expect: success }
    - socket-closed: 1
    - socket-closed: 2
