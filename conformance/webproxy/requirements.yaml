# The Telegram WEB proxy protocol, v1, as it binds a relay.
#
# Evidence is `spec` where the protocol's text says so, and `code` where only the source of its
# reference relay, tproxy-server, does. WP-1, WP-4, WP-31 and WP-64 are in the vectors suite.

- id: WP-2
  level: MUST
  evidence: spec
  text: The key is the whole secret, so the dd form of a secret has a capability of its own.

- id: WP-3
  level: MUST
  evidence: spec
  text: >-
    The capability is the unpadded base64url HMAC-SHA256, keyed by the secret, of the label
    tdesktop-web-proxy-bridge-v1, a line feed and the host.

- id: WP-6
  level: MUST
  evidence: spec
  text: >-
    Only a GET of / whose whole query is one bridge parameter with an authentic capability gets the
    bridge page.

- id: WP-7
  level: MUST
  evidence: spec
  text: The page holds a bootstrap token and the carrier mode, in a form of the relay's choosing.

- id: WP-8
  level: REFERENCE
  evidence: code
  text: The page is a 200 of text/html; charset=utf-8, with a new bootstrap token each time.

- id: WP-9
  level: REFERENCE
  evidence: code
  text: >-
    The script spells them bootstrap="TOKEN" and carrierMode="MODE", and no quoted token comes
    earlier.

- id: WP-10
  level: REFERENCE
  evidence: code
  text: >-
    A configured host is a DNS name of two or more valid labels and up to 253 characters, with no
    port or final dot.
  no_case: &config It concerns the relay's configuration, which no request shows.

- id: WP-11
  level: REFERENCE
  evidence: code
  text: A configured secret has 16 bytes, or 17 that begin with dd, in hex or base64url.
  no_case: *config

- id: WP-12
  level: MUST
  evidence: spec
  text: >-
    Whatever its path or method, a request with no authentic secret is the public site's to answer.

- id: WP-13
  level: MUST
  evidence: spec
  text: >-
    A capability or token that is absent, made up or altered earns the public site's answer, never a
    relay's error.

- id: WP-14
  level: MUST
  evidence: spec
  text: The public site gets such a request's body and bearer as they were sent.

- id: WP-15
  level: MUST
  evidence: spec
  text: A real capability beside any other or repeated parameter is a local 404.

- id: WP-16
  level: MUST
  evidence: spec
  text: A real capability anywhere but on / is a local 404.

- id: WP-17
  level: MUST
  evidence: spec
  text: A real token with the wrong method is a local 404.

- id: WP-18
  level: MUST
  evidence: spec
  text: A real token with malformed headers is a local 404.

- id: WP-19
  level: MUST
  evidence: spec
  text: A real token with no session behind it is a local 404.

- id: WP-20
  level: MUST
  evidence: spec
  text: A real token past its time is a local 404.

- id: WP-21
  level: MUST
  evidence: spec
  text: A bootstrap token used as a session token, or the reverse, is a local 404.

- id: WP-22
  level: MUST
  evidence: spec
  text: A local 404 may not be cached, and the public site never learns of the request.

- id: WP-23
  level: MUST
  evidence: spec
  text: >-
    The read deadline also covers the body of a refused request, so that it cannot hold a connection
    for ever.

- id: WP-24
  level: REFERENCE
  evidence: code
  text: >-
    A local 404 reads "404 page not found" and a line feed. It and every carrier answer say
    Cache-Control: no-store.

- id: WP-25
  level: REFERENCE
  evidence: code
  text: >-
    Secrets are sought in every 43-character run of the URL and headers, unescaped, but not in
    bodies. One out of place is a local 404.

- id: WP-26
  level: REFERENCE
  evidence: code
  text: A secret sent to any Host but HOST or HOST:443 is a local 404.

- id: WP-27
  level: REFERENCE
  evidence: code
  text: >-
    On the API, a query, an escaped path, a doubled credential header or a loosely spelt bearer is a
    local 404.

- id: WP-28
  level: REFERENCE
  evidence: code
  text: >-
    The relay trusts a loopback front proxy to put one client address in X-Forwarded-For. Anything
    else there is a local 404.

- id: WP-29
  level: MUST
  evidence: spec
  text: A token is 32 unpredictable bytes, written as 43 characters of canonical base64url.

- id: WP-32
  level: REFERENCE
  evidence: spec
  text: The 32-byte signing key is kept over restarts, so an older token still gets a local 404.

- id: WP-33
  level: MUST
  evidence: spec
  text: >-
    A recognised token is not enough: method, body, capacity, expiry, replay and session state are
    all checked.

- id: WP-34
  level: MUST
  evidence: spec
  text: A restart ends all sessions and bootstrap tokens, and clients start again from the page.

- id: WP-35
  level: REFERENCE
  evidence: spec
  text: Unsigned tokens from early relay versions are not recognised after a restart.
  no_case: It describes old versions of the reference, and asks nothing of a relay.

- id: WP-36
  level: MUST
  evidence: spec
  text: Each profile has one of the four carrier modes, https by default.

- id: WP-37
  level: MUST
  evidence: spec
  text: A session never changes mode, and the page is told which it is.

- id: WP-38
  level: MUST
  evidence: spec
  text: >-
    The HTTP API takes its token as Authorization: Bearer.

- id: WP-39
  level: REFERENCE
  evidence: spec
  text: Origin is not checked, and may be absent.

- id: WP-41
  level: MUST
  evidence: spec
  text: An API request with a real token and a Cookie header is a local 404.

- id: WP-42
  level: MUST
  evidence: spec
  text: A WebSocket upgrade may bring cookies, since a browser cannot withhold them.

- id: WP-43
  level: MUST
  evidence: spec
  text: Binary bodies in both directions have the type application/octet-stream and nothing more.

- id: WP-44
  level: REFERENCE
  evidence: code
  text: >-
    Creation and uploads need that type, in any letter case. Polls and DELETE may have no type and
    no body.

- id: WP-46
  level: MUST
  evidence: spec
  text: >-
    Creation is answered by a 200 of one WELCOME, with X-Session-Token, X-Down-Cursor: 0 and
    X-Carrier-Mode.

- id: WP-47
  level: MUST
  evidence: spec
  text: A body that is not exactly one good HELLO creates nothing.

- id: WP-48
  level: MUST
  evidence: spec
  text: A creation body may have 64 bytes at most.

- id: WP-49
  level: REFERENCE
  evidence: code
  text: A bad creation body is a local 404, and does not spend the bootstrap token.

- id: WP-50
  level: MUST
  evidence: spec
  text: A bootstrap token lasts two minutes.

- id: WP-51
  level: MUST
  evidence: spec
  text: However requests race, a bootstrap token makes no more than one session.

- id: WP-52
  level: MUST
  evidence: spec
  text: A successful creation can be repeated, and gives the same session token.

- id: WP-53
  level: REFERENCE
  evidence: code
  text: Once the bootstrap token has expired or its session has ended, that repeat is a local 404.

- id: WP-54
  level: MUST
  evidence: spec
  text: The page load, the creation and its repeats need not come from one address.

- id: WP-55
  level: REFERENCE
  evidence: spec
  text: >-
    Limits by address count a bootstrap token where it was issued, and a session where it was first
    created.

- id: WP-56
  level: MUST
  evidence: spec
  text: >-
    When there is no room or rate for another session, a good creation gets 503 and Retry-After: 1.

- id: WP-57
  level: MUST
  evidence: spec
  text: The token survives that 503, so the same request can work later.

- id: WP-58
  level: REFERENCE
  evidence: code
  text: >-
    If a rate or an address's limit forbids another bootstrap token, the page is a local 404. At
    the limit for the whole relay, the oldest unused token is dropped instead.

- id: WP-59
  level: MUST
  evidence: spec
  text: >-
    DELETE of /api/v1/session ends the session with all its streams, lanes and backend connections.

- id: WP-60
  level: MUST
  evidence: spec
  text: Repeating that DELETE does no harm.

- id: WP-61
  level: REFERENCE
  evidence: code
  text: DELETE gets 204, and keeps getting it for about two minutes after the session ends.

- id: WP-62
  level: REFERENCE
  evidence: code
  text: A request that belongs to another mode is a local 404, and the session lives on.

- id: WP-63
  level: REFERENCE
  evidence: code
  text: Two minutes without carrier activity end a session, at the next half-minute sweep.

- id: WP-66
  level: MUST
  evidence: spec
  text: DATA (0x02) goes either way, on a nonzero stream, and is never empty.

- id: WP-67
  level: MUST
  evidence: spec
  text: CLOSE (0x03) goes either way, on a nonzero stream, and is empty.

- id: WP-68
  level: MUST
  evidence: spec
  text: >-
    WINDOW (0x04) goes either way, on a nonzero stream, and holds four bytes of credit above zero.

- id: WP-69
  level: MUST
  evidence: spec
  text: PING (0x05) goes from the relay, on stream 0, with any token.
  no_case: &unprovoked A client cannot make a relay send one. Any that arrives in a case is checked.

- id: WP-72
  level: MUST
  evidence: spec
  text: WELCOME (0x11) goes from the relay, on stream 0, and is empty.

- id: WP-73
  level: MUST
  evidence: spec
  text: BYE (0x1f) goes from the relay, on stream 0, with a short reason or none.
  no_case: *unprovoked

- id: WP-74
  level: REFERENCE
  evidence: spec
  text: A v1 relay sends neither PING nor BYE.
  no_case: No finite run can show that a frame is never sent.

- id: WP-75
  level: MUST
  evidence: spec
  text: No payload is longer than 1 MiB.

- id: WP-76
  level: MUST
  evidence: spec
  text: A frame never continues from one body or message into the next.

- id: WP-77
  level: MUST
  evidence: spec
  text: No batch has more than 4096 frames.

- id: WP-78
  level: REFERENCE
  evidence: spec
  text: >-
    The relay cuts DATA into chunks of 64 KiB or less. The reference merges queued ones again, up to
    1 MiB.

- id: WP-80
  level: REFERENCE
  evidence: spec
  text: Batches aim at 2 MiB, or a configured size from 256 KiB up.
  no_case: &inside It concerns the relay's own queues, which cannot be seen from outside.

- id: WP-81
  level: REFERENCE
  evidence: code
  text: >-
    It is a violation to send a malformed or relay-only frame, reopen an id, use an unknown one, or
    overspend credit.

- id: WP-82
  level: REFERENCE
  evidence: code
  text: >-
    A batch with a violation has no effect, and ends the session; in websocket-lanes, only its lane.

- id: WP-83
  level: REFERENCE
  evidence: code
  text: A PONG of up to 64 bytes is ignored even if nothing asked for it.

- id: WP-86
  level: MUST
  evidence: spec
  text: Opening an id again makes no second stream.

- id: WP-87
  level: MUST
  evidence: spec
  text: >-
    Each accepted OPEN is one TCP connection to the profile's loopback backend, which a client
    cannot choose.

- id: WP-88
  level: REFERENCE
  evidence: code
  text: OPEN is not acknowledged. DATA can follow straight away, and ids can come in any order.

- id: WP-89
  level: MUST
  evidence: spec
  text: A stream's bytes reach its own other end unread, unchanged and in order.

- id: WP-90
  level: MUST
  evidence: spec
  text: >-
    Each direction of a stream has 4 MiB of credit at first. DATA spends it and WINDOW restores it.

- id: WP-92
  level: MUST
  evidence: spec
  text: The relay credits uplink bytes back, but not before the backend's socket has taken them.

- id: WP-93
  level: MUST
  evidence: spec
  text: >-
    The relay reads from the backend only as far as the client's credit goes, and resumes on WINDOW.

- id: WP-95
  level: REFERENCE
  evidence: code
  text: Granted credit stops growing at 2^32 - 1, without an error.

- id: WP-96
  level: MUST
  evidence: spec
  text: When a stream's end closes, fails or cannot be dialled, the other end gets CLOSE.

- id: WP-97
  level: MUST
  evidence: spec
  text: Closing one stream disturbs neither the others nor the carrier.

- id: WP-98
  level: MUST
  evidence: spec
  text: >-
    CLOSE ends both directions at once, closes the backend connection and drops the stream's queued
    DATA.

- id: WP-99
  level: REFERENCE
  evidence: code
  text: A client's CLOSE gets no CLOSE back. A backend's last bytes are delivered before its CLOSE.

- id: WP-100
  level: MUST
  evidence: spec
  text: Well-formed frames for an id that closed lately are ignored.

- id: WP-101
  level: REFERENCE
  evidence: spec
  text: Each session remembers its latest 4096 closed ids.

- id: WP-102
  level: MUST
  evidence: spec
  text: An OPEN over any limit on streams, dials or their rate gets CLOSE, and all else goes on.

- id: WP-104
  level: MUST
  evidence: spec
  text: When the carrier as a whole fails, the session is over and the bridge tells the app.

- id: WP-107
  level: MUST
  evidence: spec
  text: The next upload is applied, and gets 204 with its number in X-Up-Ack.

- id: WP-108
  level: MUST
  evidence: spec
  text: An exact repeat of the last upload is acknowledged but not applied twice.

- id: WP-109
  level: MUST
  evidence: spec
  text: A skipped number, an earlier one, or the last one with a different body is refused.

- id: WP-110
  level: REFERENCE
  evidence: code
  text: Such an upload is a local 404, and the session ends.

- id: WP-111
  level: REFERENCE
  evidence: code
  text: >-
    A missing or oddly written number or cursor, or an empty or oversized upload, is a local 404
    that the session survives.

- id: WP-112
  level: MUST
  evidence: spec
  text: >-
    A good upload that does not fit in the queue yet gets 503 and Retry-After: 1.

- id: WP-113
  level: MUST
  evidence: spec
  text: >-
    A retry gets that 503 too while the first try is still being parsed. A body that is still
    arriving is not being parsed.

- id: WP-114
  level: MUST
  evidence: spec
  text: A 503 commits neither the number nor any frame.

- id: WP-118
  level: MUST
  evidence: spec
  text: A poll with frames to deliver gets 200, a batch and the next cursor.

- id: WP-119
  level: MUST
  evidence: spec
  text: A poll that waits out its period gets an empty 204 and the same cursor.

- id: WP-120
  level: MUST
  evidence: spec
  text: Polling with the next cursor acknowledges the batch for good.

- id: WP-121
  level: MUST
  evidence: spec
  text: >-
    Polling with the previous cursor gets exactly the same batch, whatever has been queued since.

- id: WP-122
  level: REFERENCE
  evidence: code
  text: Any other cursor is a local 404, and the session ends.

- id: WP-123
  level: MUST
  evidence: spec
  text: A new poll replaces a parked one, which gets 204 and its own cursor.

- id: WP-124
  level: MUST
  evidence: spec
  text: A poll is never turned away because of another.

- id: WP-125
  level: MUST
  evidence: spec
  text: A parked poll does not hold up uploads.

- id: WP-126
  level: REFERENCE
  evidence: code
  text: A poll still parked at the session's end gets a local 404.

- id: WP-127
  level: MUST
  evidence: spec
  text: In https-lanes the rules for uploads and polls hold for each lane, which X-Lane-ID names.

- id: WP-128
  level: REFERENCE
  evidence: code
  text: A missing, oddly written or too large X-Lane-ID is a local 404 that the session survives.

- id: WP-129
  level: MUST
  evidence: spec
  text: Lane 0 is reserved for the session's own PONGs.

- id: WP-130
  level: MUST
  evidence: spec
  text: An upload holding a frame of any stream but its lane's is refused.

- id: WP-131
  level: MUST
  evidence: spec
  text: A lane's polls return that stream's frames only.

- id: WP-132
  level: MUST
  evidence: spec
  text: A lane begins with OPEN.

- id: WP-133
  level: MUST
  evidence: spec
  text: Lanes have separate numbers, cursors and replay state, and never wait for each other.

- id: WP-135
  level: MUST
  evidence: spec
  text: Polls replace one another within a lane and never across lanes.

- id: WP-136
  level: MUST
  evidence: spec
  text: >-
    When a closed stream's lane is delivered and acknowledged in full, a poll gets no body and
    X-Lane-Closed: 1.

- id: WP-138
  level: MUST
  evidence: spec
  text: While a closed lane is remembered, its last upload can be repeated.

- id: WP-139
  level: MUST
  evidence: spec
  text: Forgetting a lane frees its undelivered frames and their charges.
  no_case: *inside

- id: WP-140
  level: MUST
  evidence: spec
  text: Late frames for a forgotten lane are acknowledged and dropped, and the session lives.

- id: WP-142
  level: REFERENCE
  evidence: code
  text: >-
    Polling an unopened or forgotten lane is a local 404 that the session survives. Lane 0 always
    exists.

- id: WP-143
  level: REFERENCE
  evidence: spec
  text: https-lanes needs HTTP/2 at the public origin, or browsers cap the number of polls.
  no_case: &operator It binds the operator.

- id: WP-145
  level: MUST
  evidence: spec
  text: The handshake answers with that same subprotocol.

- id: WP-146
  level: MUST
  evidence: spec
  text: An upgrade with any other subprotocol fails.

- id: WP-147
  level: MUST
  evidence: spec
  text: Each binary message is one batch of limited size, with no numbers or cursors.

- id: WP-148
  level: MUST
  evidence: spec
  text: Credit works over a WebSocket as everywhere else.

- id: WP-149
  level: MUST
  evidence: spec
  text: Text messages are rejected.

- id: WP-150
  level: MUST
  evidence: spec
  text: Messages over the size limit are rejected.

- id: WP-151
  level: MUST
  evidence: spec
  text: Messages that are no valid batch are rejected.

- id: WP-152
  level: MUST
  evidence: spec
  text: A session gets only one shared socket.

- id: WP-153
  level: REFERENCE
  evidence: code
  text: >-
    A rejected message costs the connection. An upgrade with Authorization, a body or several offers
    is a local 404.

- id: WP-154
  level: MUST
  evidence: spec
  text: The session and its streams end with the socket.

- id: WP-155
  level: REFERENCE
  evidence: spec
  text: No new socket can take such a session up again.

- id: WP-156
  level: MUST
  evidence: spec
  text: The relay pings a socket after every idle long-poll period.

- id: WP-157
  level: MUST
  evidence: spec
  text: The relay closes a socket that has sent neither message nor pong for two periods.

- id: WP-158
  level: REFERENCE
  evidence: spec
  text: A socket whose batch finds no room for 30 seconds is closed.
  no_case: *inside

- id: WP-160
  level: MUST
  evidence: spec
  text: Neither the relay nor its front proxy logs headers, since they hold tokens.
  no_case: *operator

- id: WP-162
  level: MUST
  evidence: spec
  text: The lane's handshake answers with that same subprotocol.

- id: WP-163
  level: MUST
  evidence: spec
  text: An id that is zero or not plain decimal gets no socket.

- id: WP-164
  level: MUST
  evidence: spec
  text: An id that the session has used gets no new socket.

- id: WP-165
  level: MUST
  evidence: spec
  text: An id never has two sockets.

- id: WP-166
  level: MUST
  evidence: spec
  text: A lane's socket begins with OPEN.

- id: WP-167
  level: MUST
  evidence: spec
  text: A lane's socket carries that stream's frames only, in both directions.

- id: WP-168
  level: MUST
  evidence: spec
  text: There is no socket for stream 0, and lanes are kept alive by WebSocket pings.

- id: WP-169
  level: MUST
  evidence: spec
  text: Lanes are ordered, buffered and written apart, so a stalled one delays no other.

- id: WP-170
  level: MUST
  evidence: spec
  text: A lost lane socket closes its backend connection and nothing else.

- id: WP-172
  level: MUST
  evidence: spec
  text: After a CLOSE from either end, the relay closes the lane's socket.

- id: WP-173
  level: MUST
  evidence: spec
  text: A text, oversized, malformed or foreign message closes just the lane that it came on.

- id: WP-176
  level: MUST
  evidence: spec
  text: All lane sockets close when their session is deleted or expires.

- id: WP-177
  level: MUST
  evidence: spec
  text: The limits on streams also limit lane sockets.

- id: WP-179
  level: REFERENCE
  evidence: spec
  text: A queued item is charged 256 bytes on top of its size.
  no_case: *inside

- id: WP-180
  level: REFERENCE
  evidence: spec
  text: Queued items are limited by count as well as by size.
  no_case: *inside

- id: WP-181
  level: REFERENCE
  evidence: spec
  text: One batch per lane is kept for replay, and stays charged until it is acknowledged.
  no_case: *inside

- id: WP-182
  level: REFERENCE
  evidence: spec
  text: Downlink DATA always leaves room for one largest upload and for control frames.
  no_case: *inside

- id: WP-183
  level: REFERENCE
  evidence: spec
  text: A stream's pending grants merge, so only their sum means anything.

- id: WP-184
  level: REFERENCE
  evidence: spec
  text: Backend reads pause while the downlink's share is full.
  no_case: *inside

- id: WP-185
  level: REFERENCE
  evidence: code
  text: The reference has a default for each timer and limit; docs/webproxy.md lists them.
  no_case: *config

- id: WP-221
  level: REFERENCE
  evidence: spec
  text: >-
    The page's Content-Security-Policy allows one script, its own origin and a loopback parent, and
    nothing else.

- id: WP-222
  level: REFERENCE
  evidence: spec
  text: The script's nonce is 18 random bytes, new in each answer.

- id: WP-223
  level: REFERENCE
  evidence: spec
  text: The page forbids caching, referrers, type sniffing and DNS prefetch.

- id: WP-224
  level: REFERENCE
  evidence: spec
  text: Its Permissions-Policy denies every device and feature that it does not use.

- id: WP-225
  level: REFERENCE
  evidence: spec
  text: >-
    It has no X-Frame-Options and no cross-origin opener or embedder policy, which would break the
    loopback parent.

- id: WP-226
  level: MUST
  evidence: spec
  text: >-
    A relay with a base path serves the page and every endpoint under it, and nowhere else. Its
    capability hashes the label tdesktop-web-proxy-bridge-v2, the host and the path, a line each.
