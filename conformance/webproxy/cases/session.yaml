# Creating and ending sessions.

- name: create
  title: HELLO is answered with WELCOME, a token, cursor 0 and the mode
  requirements: [WP-29, WP-36, WP-38, WP-43, WP-46, WP-72]
  steps:
    - load
    - create:
        expect:
          status: 200
          frames: WELCOME 0
          headers:
            - "Content-Type: application/octet-stream"
            - "X-Session-Token: ~^[A-Za-z0-9_-]{42}[048AEIMQUYcgkosw]$"
            - "X-Down-Cursor: 0"
            - "X-Carrier-Mode: {mode}"

- name: only-hello
  title: Nothing but one valid HELLO makes a session
  requirements: [WP-33, WP-47, WP-48]
  steps:
    - load
    - create: { frames: "", expect: refused }
    - create: { frames: hex 10 000000 00000001 02, expect: refused }
    - create: { frames: hex 10 000000 00000001, expect: refused }
    - create: { frames: HELLO 1, expect: refused }
    - create: { frames: OPEN 1, expect: refused }
    - create: { frames: "HELLO 0, OPEN 1", expect: refused }
    - create: { frames: "HELLO 0, PONG 0 *48", expect: refused }

- name: bad-body-keeps-the-token
  title: A bad creation body is a local 404 that leaves the token usable
  requirements: [WP-49]
  steps:
    - load
    - create: { frames: "", expect: local-404 }
    - create: { frames: 2 x HELLO 0, expect: local-404 }
    - create: { frames: 8 x HELLO 0, expect: local-404 }
    - create: { expect: success }

- name: repeat
  title: A repeated creation gets the same session, in the same mode
  requirements: [WP-37, WP-51, WP-52]
  steps:
    - session
    - create:
        expect:
          status: 200
          frames: WELCOME 0
          headers: ["X-Session-Token: {session}", "X-Carrier-Mode: {mode}"]

- name: race
  title: Creation requests that race make one session
  requirements: [WP-51]
  steps: [load, race-creation: 6]

- name: repeat-after-the-end
  title: Creation cannot be repeated once the session has ended
  requirements: [WP-53]
  steps:
    - session
    - delete: { expect: success }
    - create: { expect: local-404 }

- name: roaming
  title: The page, the creation and its repeat may come from three addresses
  requirements: [WP-54]
  steps:
    - page: { headers: ["X-Forwarded-For: 192.0.2.1"], expect: { status: 200 } }
    - create: { headers: ["X-Forwarded-For: 192.0.2.2"], expect: success }
    - create:
        headers: ["X-Forwarded-For: 192.0.2.3"]
        expect: { status: 200, headers: ["X-Session-Token: {session}"] }

- name: limit-by-address
  title: A session counts against the address that created it
  requirements: [WP-55]
  settings: { address_sessions: 1 }
  steps:
    - load
    - create: { headers: ["X-Forwarded-For: 192.0.2.1"], expect: success }
    - load
    - create: { headers: ["X-Forwarded-For: 192.0.2.1"], expect: { status: 503 } }
    - create: { headers: ["X-Forwarded-For: 192.0.2.2"], expect: success }

- name: no-capacity
  title: With no room for a session the answer is 503, and the token works later
  requirements: [WP-33, WP-56, WP-57]
  settings: { sessions: 1 }
  steps:
    - session
    - load
    - create: { expect: { status: 503, headers: ["Retry-After: 1"] } }
    - delete: { expect: success }
    - create: { expect: { status: 200, frames: WELCOME 0 } }

- name: cookies
  title: An API request with a cookie is a local 404
  requirements: [WP-41]
  steps:
    - load
    - create: { headers: &cookie ["Cookie: a=1"], expect: local-404 }
    - session
    - up: { headers: *cookie, frames: OPEN 1, expect: local-404 }
    - delete: { headers: *cookie, expect: local-404 }

- name: any-origin
  title: Origin plays no part
  requirements: [WP-39]
  steps:
    - load
    - create: { headers: [-Origin], expect: success }
    - delete: { headers: ["Origin: https://elsewhere.example"], expect: success }

- name: media-types
  title: A body needs exactly the binary media type, and other requests have neither
  requirements: [WP-44]
  modes: &polling [https, https-lanes]
  steps:
    - load
    - create: { headers: [-Content-Type], expect: local-404 }
    - create: { headers: ["Content-Type: application/octet-stream; a=1"], expect: local-404 }
    - create: { headers: ["Content-Type: Application/Octet-Stream"], expect: success }
    - open: 1
    - up: { headers: ["Content-Type: text/plain"], expect: local-404 }
    - down: { headers: ["Content-Type: application/octet-stream"], expect: local-404 }
    - down: { frames: PONG 0, expect: local-404 }
    - delete: { frames: PONG 0, expect: local-404 }
    - delete: { headers: [Content-Type], expect: success }

- name: delete
  title: DELETE closes every backend connection, and may be repeated
  requirements: [WP-59, WP-60]
  steps:
    - connect
    - open: 1
    - open: 2
    - delete: { expect: success }
    - disconnected: 1
    - disconnected: 2
    - delete: { expect: success-or-404 }

- name: delete-again
  title: DELETE gets 204, also when it is repeated
  requirements: [WP-61]
  steps:
    - session
    - delete: { expect: { status: 204 } }
    - delete: { expect: { status: 204 } }

- name: requests-of-socket-modes
  title: An upgrade in an HTTPS mode is a local 404 that harms nothing
  requirements: [WP-62]
  modes: *polling
  steps:
    - connect
    - open: 1
    - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-v1.{session}"], expect: local-404 }
    - upgrade: { headers: ["Sec-WebSocket-Protocol: tproxy-lane-v1.{session}.2"], expect: local-404 }
    - echo: 1

- name: requests-of-polling-modes
  title: An upload or poll in a WebSocket mode is a local 404 that harms nothing
  requirements: [WP-62]
  modes: [websocket, websocket-lanes]
  steps:
    - connect
    - open: 1
    - up: { expect: local-404 }
    - down: { expect: local-404 }
    - echo: 1

- name: lane-header-without-lanes
  title: X-Lane-ID in https mode is a local 404 that harms nothing
  requirements: [WP-62]
  modes: [https]
  steps:
    - connect
    - open: 1
    - up: { headers: ["X-Lane-ID: 1"], expect: local-404 }
    - down: { headers: ["X-Lane-ID: 0"], expect: local-404 }
    - echo: 1

- name: idle
  title: A session whose carrier stays away is closed
  requirements: [WP-63]
  settings: { session_idle_ms: 10, long_poll_ms: 5 }
  steps:
    - session
    - wait-ms: 30
    - up: { frames: OPEN 1, expect: local-404 }
    - upgrade: { expect: local-404 }

- name: restart
  title: No session or bootstrap token survives a restart, and a new load works
  requirements: [WP-34]
  given: [own-process]
  steps:
    - session
    - load
    - restart
    - create: { expect: unserved }
    - up: { frames: OPEN 1, expect: unserved }
    - upgrade: { expect: unserved }
    - connect
    - transfer: { streams: 1, bytes: 10 }

- name: restart-keeps-the-key
  title: Tokens from before a restart are still kept from the public site
  requirements: [WP-32]
  given: [own-process]
  steps:
    - session
    - restart
    - create: { expect: local-404 }
    - delete: { expect: local-404 }
