# What https-lanes adds.

- name: own-numbers
  title: Each lane counts for itself, and no poll displaces another lane's
  requirements: [WP-133, WP-135]
  modes: &lanes [https-lanes]
  steps:
    - connect
    - open: 1
    - open: 2
    - park: 1
    - park: 2
    - push: [2, b]
    - parked: [2, { status: 200, frames: DATA 2 b, headers: ["X-Down-Cursor: 1"] }]
    - push: [1, a]
    - parked: [1, { status: 200, frames: DATA 1 a, headers: ["X-Down-Cursor: 1"] }]

- name: stalled-lane
  title: A lane that is never polled holds up no other
  requirements: [WP-133]
  modes: *lanes
  steps:
    - connect
    - open: 1
    - push: [1, "*5000000"]
    - transfer: { streams: 1, bytes: 200000 }

- name: unreadable-lane
  title: A missing or unreadable X-Lane-ID leaves the session alive
  requirements: [WP-128]
  modes: *lanes
  steps:
    - connect
    - open: 1
    - up: { headers: [-X-Lane-ID], expect: local-404 }
    - up: { headers: ["X-Lane-ID: 01"], expect: local-404 }
    - up: { headers: ["X-Lane-ID: 16777216"], expect: local-404 }
    - down: { headers: [-X-Lane-ID], expect: local-404 }
    - echo: 1

- name: lane-zero
  title: Lane 0 carries no stream
  requirements: [WP-129]
  modes: *lanes
  steps:
    - connect
    - open: 1
    - up: { lane: 0, frames: DATA 1 astray, expect: refused }
    - backend-got: [1, ""]

- name: foreign-frame
  title: A frame on another stream's lane is not accepted
  requirements: [WP-130]
  modes: *lanes
  steps:
    - connect
    - open: 1
    - open: 2
    - reject: DATA 2 astray
    - backend-got: [2, ""]

- name: no-open
  title: A lane that does not start with OPEN makes no connection
  requirements: [WP-132]
  modes: *lanes
  each: [DATA 1 unopened, "DATA 1 early, OPEN 1"]
  steps: [connect, offer: "{each}", connections: 0]

- name: closed-lane
  title: A lane reports itself closed only when all of it is acknowledged
  requirements: [WP-136]
  modes: *lanes
  steps:
    - connect
    - open: 1
    - hang-up: 1
    - down: &close { expect: { status: 200, frames: CLOSE 1 } }
    - down: *close
    - lane-closed: 1

- name: retry-on-a-closed-lane
  title: A closed lane's last upload can still be repeated
  requirements: [WP-136, WP-138]
  modes: *lanes
  steps:
    - connect
    - open: 1
    - send: CLOSE 1
    - lane-closed: 1
    - up: { frames: CLOSE 1, headers: ["X-Up-Seq: 2"], expect: { status: 204, headers: ["X-Up-Ack: 2"] } }

- name: late-frames-after-eviction
  title: Late frames for a forgotten lane are acknowledged and ignored
  requirements: [WP-140]
  modes: *lanes
  settings: { tombstones: 1 }
  steps:
    - connect
    - open: 9
    - send: OPEN 1, CLOSE 1
    - send: OPEN 2, CLOSE 2
    - send: DATA 1 late, WINDOW 1 1, CLOSE 1
    - echo: 9

- name: unknown-lane
  title: A poll of a lane that is unopened or forgotten leaves the session alive
  requirements: [WP-142]
  modes: *lanes
  settings: { tombstones: 1 }
  steps:
    - connect
    - open: 9
    - down: { lane: 1, expect: local-404 }
    - send: OPEN 1, CLOSE 1
    - send: OPEN 2, CLOSE 2
    - down: { lane: 1, expect: local-404 }
    - park: 0
    - echo: 9
