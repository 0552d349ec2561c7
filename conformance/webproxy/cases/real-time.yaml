# The timers at their real lengths, for a relay whose timers cannot be set. They need --slow.

- name: bootstrap-lasts
  title: A bootstrap token is still good after 110 seconds
  requirements: [WP-50]
  slow: true
  steps:
    - load
    - wait-ms: 110000
    - create: { expect: success }

- name: bootstrap-expires
  title: A bootstrap token is a local 404 after 125 seconds
  requirements: [WP-20, WP-50]
  slow: true
  steps:
    - load
    - wait-ms: 125000
    - create: { expect: local-404 }

- name: stalled-body
  title: A refused request cannot hold its connection with a body that never ends
  requirements: [WP-23]
  slow: true
  steps: [load, stall-body]

- name: empty-poll
  title: A poll with nothing to deliver ends in 204 and its own cursor
  requirements: [WP-119]
  modes: [https, https-lanes]
  slow: true
  steps:
    - connect
    - open: 1
    - down: { expect: { status: 204, frames: "", headers: ["X-Down-Cursor: 0"] } }

- name: answered-pings
  title: An idle socket is pinged, and lives as long as it answers
  requirements: [WP-156, WP-157, WP-168]
  modes: &sockets [websocket, websocket-lanes]
  slow: true
  steps: [connect, open: 1, pings: [1, 3], echo: 1]

- name: silent-peer
  title: A socket whose peer never answers is closed
  requirements: [WP-157, WP-168]
  modes: *sockets
  slow: true
  steps: [session, stay-silent]

- name: idle-session
  title: An idle session is closed within two and a half minutes
  requirements: [WP-63]
  modes: [https, https-lanes]
  slow: true
  steps: [connect, open: 1, wait-ms: 110000, disconnected: 1]
