# Who gets the public site, and who gets a local 404.

- name: no-secret
  title: Without a secret, every path and method is the public site's
  requirements: [WP-12, WP-14]
  steps:
    - page: { target: /, expect: public }
    - page: { target: "/a%20b/c?d=e&f", method: PATCH, frames: DATA 1 body, expect: public }
    - page: { target: /api/v1/session, method: OPTIONS, expect: public }
    - create: { headers: [-Authorization], expect: public }
    - up: { headers: ["Authorization: Basic dTpw", "Cookie: a=1"], expect: public }

- name: false-capability
  title: An empty, random or altered capability gets the public site
  requirements: [WP-6, WP-13]
  steps:
    - page: { token: "", expect: public }
    - page: { token: "{random}", expect: public }
    - page: { token: "{capability|forged}", expect: public }

- name: false-token
  title: A random or altered token gets the public site, with its bearer and body untouched
  requirements: [WP-13, WP-14, WP-146]
  steps:
    - session
    - create: { token: "{random}", expect: public }
    - create: { token: "{bootstrap|forged}", expect: public }
    - up: { token: "{session|forged}", expect: public }
    - down: { token: "{random}", expect: public }
    - delete: { token: "{session|forged}", expect: public }
    - upgrade: { token: "{session|forged}", expect: public }

- name: capability-in-another-query
  title: A capability in any other query is a local 404
  requirements: [WP-6, WP-15, WP-22]
  steps:
    - page: { target: "/?bridge={capability}&a=1", expect: local-404 }
    - page: { target: "/?a=1&bridge={capability}", expect: local-404 }
    - page: { target: "/?bridge={capability}&bridge={capability}", expect: local-404 }
    - page: { target: "/?bridge={random}&bridge={capability}", expect: local-404 }

- name: capability-on-another-path
  title: A capability on any other path is a local 404
  requirements: [WP-6, WP-16, WP-22]
  steps:
    - page: { target: "/index.html?bridge={capability}", expect: local-404 }
    - page: { target: "/api/v1/session?bridge={capability}", expect: local-404 }

- name: page-by-another-method
  title: Only GET is given the page
  requirements: [WP-6]
  steps:
    - page: { method: POST, expect: unserved }

- name: wrong-method
  title: A token with the wrong method is a local 404
  requirements: [WP-17, WP-22, WP-33]
  steps:
    - session
    - create: { method: PUT, expect: local-404 }
    - up: { method: PUT, expect: local-404 }
    - down: { method: GET, expect: local-404 }
    - upgrade: { method: POST, expect: local-404 }

- name: malformed-headers
  title: A token with malformed headers is a local 404
  requirements: [WP-18, WP-22, WP-38]
  modes: &polling [https, https-lanes]
  steps:
    - connect
    - open: 1
    - up: { headers: ["X-Up-Seq: two"], expect: local-404 }
    - down: { headers: ["X-Down-Cursor: -1"], expect: local-404 }
    - up: { headers: ["Authorization: Token {session}"], expect: local-404 }

- name: ended-session
  title: The token of a session that has ended is a local 404
  requirements: [WP-19, WP-22]
  steps:
    - session
    - delete: { expect: success }
    - up: { frames: OPEN 1, expect: local-404 }
    - down: { expect: local-404 }
    - upgrade: { expect: local-404 }

- name: expired-token
  title: An expired bootstrap token is a local 404
  requirements: [WP-20, WP-33]
  settings: { bootstrap_lifetime_ms: 10 }
  steps:
    - load
    - wait-ms: 15
    - create: { expect: local-404 }

- name: wrong-kind-of-token
  title: A token of the other kind is a local 404
  requirements: [WP-21, WP-33]
  steps:
    - session
    - create: { token: "{session}", expect: local-404 }
    - up: { token: "{bootstrap}", frames: OPEN 1, expect: local-404 }
    - down: { token: "{bootstrap}", expect: local-404 }
    - delete: { token: "{bootstrap}", expect: local-404 }
    - upgrade: { token: "{bootstrap}", expect: local-404 }

- name: stalled-body
  title: A refused request cannot hold its connection with a body that never ends
  requirements: [WP-23]
  settings: { body_deadline_ms: 10 }
  steps: [load, stall-body]

- name: shape-of-answers
  title: The local 404 has the reference's text, and no carrier answer is cached
  requirements: [WP-24]
  modes: *polling
  steps:
    - page: { target: "/x?bridge={capability}", expect: { status: 404, body: '^404 page not found\n$' } }
    - load
    - create: { expect: { status: 200, headers: ["Cache-Control: no-store"] } }
    - up: { frames: OPEN 1, expect: { status: 204, headers: ["Cache-Control: no-store"] } }

- name: secret-anywhere
  title: A secret is recognised wherever it stands in the head, escaped or not
  requirements: [WP-25]
  steps:
    - session
    - page: { target: "/files/x{session}y.txt", expect: local-404 }
    - page: { token: "{capability|escaped}", expect: local-404 }
    - page: { method: POST, expect: local-404 }
    - page: { target: /, headers: ["Referer: https://{host}/?bridge={capability}"], expect: local-404 }
    - page: { target: /, headers: ["Cookie: a=1; b={bootstrap|escaped}"], expect: local-404 }
    - page: { target: /, headers: ["X-Note: {session}"], expect: local-404 }
    - page: { target: /, method: POST, frames: "DATA 1 {session}", expect: public }

- name: host
  title: A secret is honoured on the relay's own host only
  requirements: [WP-26]
  steps:
    - page: { headers: ["Host: other.{host}"], expect: local-404 }
    - page: { headers: ["Host: {host}:8443"], expect: local-404 }
    - page: { headers: ["Host: {host}:443"], expect: success }

- name: exact-api-requests
  title: A query, an escaped path or a loose Authorization is a local 404
  requirements: [WP-27]
  steps:
    - load
    - create: { target: "/api/v1/session?", expect: local-404 }
    - create: { target: "/api/v1/%73ession", expect: local-404 }
    - create: { headers: ["+Authorization: Bearer {random}"], expect: local-404 }
    - create: { headers: ["Authorization: bearer {bootstrap}"], expect: local-404 }
    - create: { headers: ["Authorization: Bearer  {bootstrap}"], expect: local-404 }
    - create: { expect: success }
    - upgrade: { headers: ["+Sec-WebSocket-Protocol: chat"], expect: local-404 }

- name: forwarded-for
  title: X-Forwarded-For must hold one address
  requirements: [WP-28]
  given: [own-process]
  steps:
    - page: { headers: ["X-Forwarded-For: 192.0.2.1, 192.0.2.2"], expect: local-404 }
    - page: { headers: ["X-Forwarded-For: unknown"], expect: local-404 }
    - page: { headers: ["X-Forwarded-For: 2001:db8::1"], expect: success }
