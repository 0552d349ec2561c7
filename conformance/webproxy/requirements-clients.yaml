# The Telegram WEB proxy protocol, v1, as it binds a bridge page or an app. The suite tests relays;
# tabtape's own page is tested in Chromium by tests/clients/webproxy.

- id: WP-5
  level: MUST
  evidence: spec
  text: An app loads the bridge from https://HOST/?bridge=CAPABILITY.
  no_case: &app It binds the app, not a relay.

- id: WP-30
  level: MUST
  evidence: spec
  text: A client reads nothing into a token's bytes.
  no_case: *app

- id: WP-40
  level: MUST
  evidence: spec
  text: The bridge sends no cookies to the HTTP API.
  no_case: &bridge It binds the bridge page, which a headless client does not run.

- id: WP-45
  level: MUST
  evidence: spec
  text: >-
    The bridge creates a session by posting one HELLO to /api/v1/session with the bootstrap token.
  no_case: *bridge

- id: WP-65
  level: MUST
  evidence: spec
  text: OPEN (0x01) goes from the client, on a nonzero stream, and is empty.
  no_case: *app

- id: WP-70
  level: MUST
  evidence: spec
  text: PONG (0x06) goes from the client, on stream 0, and returns that token.
  no_case: *app

- id: WP-71
  level: MUST
  evidence: spec
  text: HELLO (0x10) goes from the client, on stream 0, and holds the byte 01.
  no_case: *app

- id: WP-79
  level: REFERENCE
  evidence: spec
  text: A client does well to keep DATA to 64 KiB.
  no_case: *app

- id: WP-84
  level: MUST
  evidence: spec
  text: >-
    The app sends one HELLO once the boundary is authenticated, and opens nothing before WELCOME.
  no_case: *app

- id: WP-85
  level: MUST
  evidence: spec
  text: The app opens each connection under a nonzero id that the session has never used.
  no_case: *app

- id: WP-91
  level: MUST
  evidence: spec
  text: The app stays within its credit.
  no_case: *app

- id: WP-94
  level: MUST
  evidence: spec
  text: The app credits back what it has consumed.
  no_case: *app

- id: WP-103
  level: MUST
  evidence: spec
  text: The app ends the session when its user turns the proxy off or changes it.
  no_case: *app

- id: WP-105
  level: MUST
  evidence: spec
  text: The bridge posts each batch to /api/v1/up with its number in X-Up-Seq.
  no_case: *bridge

- id: WP-106
  level: MUST
  evidence: spec
  text: Uploads count from 1, and the next waits until the last is acknowledged.
  no_case: *bridge

- id: WP-115
  level: MUST
  evidence: spec
  text: After a 503 the bridge waits as told and sends the same upload.
  no_case: *bridge

- id: WP-116
  level: MUST
  evidence: spec
  text: It keeps that up for 90 seconds, however many tries that is.
  no_case: *bridge

- id: WP-117
  level: MUST
  evidence: spec
  text: The bridge keeps one empty POST to /api/v1/down waiting, with X-Down-Cursor counting from 0.
  no_case: *bridge

- id: WP-134
  level: MUST
  evidence: spec
  text: The bridge has at most one upload and one poll under way on a lane.
  no_case: *bridge

- id: WP-137
  level: MUST
  evidence: spec
  text: The bridge stops polling such a lane.
  no_case: *bridge

- id: WP-141
  level: MUST
  evidence: spec
  text: The bridge quietly drops the app's late frames for a finished lane.
  no_case: *bridge

- id: WP-144
  level: MUST
  evidence: spec
  text: The bridge upgrades /api/v1/ws with the subprotocol tproxy-v1.TOKEN.
  no_case: *bridge

- id: WP-159
  level: REFERENCE
  evidence: spec
  text: The page and the browser hold no more than 32 MiB of uplink between them.
  no_case: *bridge

- id: WP-161
  level: MUST
  evidence: spec
  text: The bridge opens a socket for each stream, with the subprotocol tproxy-lane-v1.TOKEN.ID.
  no_case: *bridge

- id: WP-171
  level: MUST
  evidence: spec
  text: The bridge then gives the app a CLOSE for that stream.
  no_case: *bridge

- id: WP-174
  level: MUST
  evidence: spec
  text: A lane that cannot be established fails the whole carrier.
  no_case: *bridge

- id: WP-175
  level: MUST
  evidence: spec
  text: An invalid message from the relay fails the whole carrier.
  no_case: *bridge

- id: WP-178
  level: REFERENCE
  evidence: spec
  text: Within the page's 32 MiB, one lane may queue 8 MiB and 1024 items.
  no_case: *bridge

- id: WP-186
  level: MUST
  evidence: spec
  text: The bridge works alike behind the injected object and the loopback parent.
  no_case: *bridge

- id: WP-187
  level: MUST
  evidence: spec
  text: The bridge moves whole frames, reads only their headers, and never chooses ids.
  no_case: *bridge

- id: WP-188
  level: MUST
  evidence: spec
  text: >-
    A native app loads the bridge as its main frame, with the fragment #android=NONCE.
  no_case: *app

- id: WP-189
  level: MUST
  evidence: spec
  text: That nonce is 32 random bytes in base64url.
  no_case: *app

- id: WP-190
  level: MUST
  evidence: spec
  text: The app first injects TelegramWebProxy, into that origin's main frame alone.
  no_case: *app

- id: WP-191
  level: MUST
  evidence: spec
  text: The page calls the object's postMessage, and the app calls its onmessage.
  no_case: *bridge

- id: WP-192
  level: MUST
  evidence: spec
  text: The native side verifies the WebView, frame, origin, navigation and nonce.
  no_case: *app

- id: WP-193
  level: MUST
  evidence: spec
  text: The page wipes the query and fragment from its own URL.
  no_case: *bridge

- id: WP-194
  level: MUST
  evidence: spec
  text: The page introduces itself with tproxy-android-init, version 1 and the nonce.
  no_case: *bridge

- id: WP-195
  level: MUST
  evidence: spec
  text: The app believes that only with the right nonce, from the right WebView.
  no_case: *app

- id: WP-196
  level: MUST
  evidence: spec
  text: A message on this boundary is one JSON control value or one frame.
  no_case: *bridge

- id: WP-197
  level: MUST
  evidence: spec
  text: The page checks a downlink batch and splits it into frames first.
  no_case: *bridge

- id: WP-198
  level: MUST
  evidence: spec
  text: Any wrapping that a platform adds is removed before the bridge sees a value.
  no_case: *app

- id: WP-199
  level: REFERENCE
  evidence: code
  text: >-
    The page picks this boundary only for an exact fragment and a usable object, and says connecting
    first.
  no_case: *bridge

- id: WP-200
  level: MUST
  evidence: spec
  text: A loopback page frames the bridge and posts it tproxy-init with one port.
  no_case: *app

- id: WP-201
  level: MUST
  evidence: spec
  text: The bridge takes one such message and no more.
  no_case: *bridge

- id: WP-202
  level: MUST
  evidence: spec
  text: It must come from the parent window.
  no_case: *bridge

- id: WP-203
  level: MUST
  evidence: spec
  text: It must be exactly that object, with exactly one port.
  no_case: *bridge

- id: WP-204
  level: MUST
  evidence: spec
  text: It must come from http://127.0.0.1 with an explicit port.
  no_case: *bridge

- id: WP-205
  level: MUST
  evidence: spec
  text: A binary message on the port is a batch.
  no_case: *bridge

- id: WP-206
  level: MUST
  evidence: spec
  text: The control messages are status, traffic and close.
  no_case: *bridge

- id: WP-207
  level: MUST
  evidence: spec
  text: A traffic message counts the bytes of the operation that just ended.
  no_case: *bridge

- id: WP-208
  level: REFERENCE
  evidence: code
  text: A status is connecting, connected, reconnecting or failed.
  no_case: *bridge

- id: WP-209
  level: REFERENCE
  evidence: code
  text: >-
    The app's first binary message is the creation body, and WELCOME is passed on before connected.
  no_case: *bridge

- id: WP-210
  level: REFERENCE
  evidence: code
  text: Failure is reported as failed and then close. Any ending stops the carrier and sends DELETE.
  no_case: *bridge

- id: WP-211
  level: REFERENCE
  evidence: code
  text: A wrong answer to an upload or poll, a bad batch or a full queue fails the bridge.
  no_case: *bridge

- id: WP-212
  level: REFERENCE
  evidence: code
  text: Network errors are retried eight times, with pauses growing from 250 ms to 5 s.
  no_case: *bridge

- id: WP-213
  level: REFERENCE
  evidence: code
  text: Closing a lane whose socket is still connecting does not fail the carrier.
  no_case: *bridge

- id: WP-214
  level: MUST
  evidence: spec
  text: The page makes no request to another origin.
  no_case: *bridge

- id: WP-215
  level: REFERENCE
  evidence: spec
  text: The page needs little beyond Fetch, timers, typed arrays and WebSocket.
  no_case: *bridge

- id: WP-216
  level: REFERENCE
  evidence: spec
  text: Its fetches are same-origin, with no credentials, cache, redirects or referrer.
  no_case: *bridge

- id: WP-217
  level: REFERENCE
  evidence: spec
  text: It loads no other resource.
  no_case: *bridge

- id: WP-218
  level: REFERENCE
  evidence: spec
  text: It uses no storage, workers, popups, forms or devices.
  no_case: *bridge

- id: WP-219
  level: MUST
  evidence: spec
  text: The app lets the page run its script and timers and reach its own origin.
  no_case: *app

- id: WP-220
  level: MUST
  evidence: spec
  text: A hardened app confines the page itself, and does not count on the page's headers.
  no_case: *app
