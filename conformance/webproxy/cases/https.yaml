# Numbered uploads and long polls, with lanes and without.

- name: upload
  title: Each next upload is applied and acknowledged
  requirements: [WP-107, WP-127]
  modes: &polling [https, https-lanes]
  steps:
    - connect
    - up: { frames: OPEN 1, expect: { status: 204, headers: ["X-Up-Ack: 1"] } }
    - up: { frames: DATA 1 text, expect: { status: 204, headers: ["X-Up-Ack: 2"] } }
    - receive: [1, text]

- name: repeated-upload
  title: A repeated upload is acknowledged again and applied once
  requirements: [WP-108]
  modes: *polling
  steps:
    - connect
    - open: 1
    - send: DATA 1 once
    - up: { frames: DATA 1 once, headers: ["X-Up-Seq: 2"], expect: { status: 204, headers: ["X-Up-Ack: 2"] } }
    - receive: [1, once]
    - backend-got: [1, once]

- name: wrong-number
  title: A gap, an old number, or the last one with other bytes is not accepted
  requirements: [WP-109]
  modes: *polling
  each: ["4", "1", "2"]
  steps:
    - connect
    - open: 1
    - send: DATA 1 good
    - receive: [1, good]
    - up: { frames: DATA 1 evil, headers: ["X-Up-Seq: {each}"], expect: refused }
    - backend-got: [1, good]

- name: wrong-number-ends-the-session
  title: A wrong number is a local 404 that ends the session
  requirements: [WP-110]
  modes: *polling
  steps:
    - connect
    - open: 1
    - up: { headers: ["X-Up-Seq: 3"], expect: local-404 }
    - disconnected: 1

- name: unreadable-numbers
  title: An unreadable number, or an empty or oversized body, leaves the session alive
  requirements: [WP-111]
  modes: *polling
  steps:
    - connect
    - open: 1
    - up: { headers: [-X-Up-Seq], expect: local-404 }
    - up: { headers: ["X-Up-Seq: 0"], expect: local-404 }
    - up: { headers: ["X-Up-Seq: 02"], expect: local-404 }
    - up: { headers: ["X-Up-Seq: +2"], expect: local-404 }
    - up: { headers: ["X-Up-Seq: 18446744073709551616"], expect: local-404 }
    - down: { headers: [-X-Down-Cursor], expect: local-404 }
    - down: { headers: ["X-Down-Cursor: 00"], expect: local-404 }
    - up: { frames: "", expect: local-404 }
    - up: { frames: "{oversized}", expect: refused }
    - echo: 1

- name: full-queue
  title: An upload with no room gets 503, takes no effect, and succeeds later
  requirements: [WP-112, WP-114]
  modes: *polling
  steps: [connect, fill-queue]

- name: overlapping-retry
  title: A retry gets 503 while the first try is still arriving
  requirements: [WP-113, WP-114]
  modes: *polling
  given: [own-process]
  steps: [connect, open: 1, overlap-uploads, echo: 1]

- name: poll
  title: The old cursor gets the same batch again, and the new one the next
  requirements: [WP-43, WP-118, WP-120, WP-121]
  modes: *polling
  steps:
    - connect
    - open: 1
    - push: [1, a]
    - down: &first
        expect:
          status: 200
          frames: DATA 1 a
          headers: ["X-Down-Cursor: 1", "Content-Type: application/octet-stream"]
    - push: [1, b]
    - down: *first
    - down: *first
    - down:
        headers: ["X-Down-Cursor: 1"]
        expect: { status: 200, frames: DATA 1 b, headers: ["X-Down-Cursor: 2"] }

- name: empty-poll
  title: A poll with nothing to deliver ends in 204 and its own cursor
  requirements: [WP-119]
  modes: *polling
  settings: { long_poll_ms: 10 }
  steps:
    - connect
    - open: 1
    - down: { expect: { status: 204, frames: "", headers: ["X-Down-Cursor: 0", -X-Lane-Closed] } }

- name: wrong-cursor
  title: Any other cursor is a local 404 that ends the session
  requirements: [WP-122]
  modes: *polling
  steps:
    - connect
    - open: 1
    - down: { headers: ["X-Down-Cursor: 1"], expect: local-404 }
    - disconnected: 1

- name: newer-poll-wins
  title: A newer poll takes the parked one's place, and is not refused
  requirements: [WP-123, WP-124, WP-135]
  modes: *polling
  steps:
    - connect
    - open: 1
    - park: 1
    - park: 1
    - push: [1, a]
    - parked: [1, { status: 200, frames: DATA 1 a }]

- name: upload-beside-a-poll
  title: An upload is served while a poll is parked
  requirements: [WP-125]
  modes: *polling
  steps:
    - connect
    - open: 1
    - park: 1
    - send: DATA 1 a
    - parked: [1, { status: 200 }]

- name: poll-at-the-end
  title: A poll that is parked when the session ends gets a local 404
  requirements: [WP-126]
  modes: *polling
  steps:
    - connect
    - open: 1
    - park: 1
    - delete: { expect: success }
    - parked: [1, local-404]
