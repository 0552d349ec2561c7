# Streams, their backend connections and their credit.

- name: one-connection-each
  title: Each OPEN makes one backend connection, which gets that stream's bytes alone
  requirements: [WP-87, WP-89]
  steps:
    - connect
    - open: 1
    - open: 16777215
    - send: DATA 1 first
    - send: DATA 16777215 second
    - receive: [16777215, second]
    - receive: [1, first]
    - backend-got: [1, first]
    - backend-got: [16777215, second]
    - connections: 2

- name: concurrent
  title: Streams that run at once each deliver every byte, once and in order
  requirements: [WP-89, WP-127, WP-131, WP-147, WP-167]
  steps:
    - connect
    - transfer: { streams: 4, bytes: 100000 }

- name: data-with-open
  title: DATA may share a batch with its OPEN, and ids may fall
  requirements: [WP-88]
  steps:
    - connect
    - send: OPEN 9, DATA 9 early
    - send: OPEN 2, DATA 2 lower
    - receive: [9, early]
    - receive: [2, lower]

- name: second-open
  title: A second OPEN of a live id makes no connection
  requirements: [WP-86]
  steps:
    - connect
    - open: 1
    - offer: OPEN 1
    - connections: 1

- name: open-after-close
  title: An OPEN of a closed id makes no connection
  requirements: [WP-86]
  modes: &shared-socket [https, https-lanes, websocket]
  steps:
    - connect
    - open: 1
    - send: CLOSE 1
    - offer: OPEN 1
    - connections: 1

- name: downlink-credit
  title: The relay sends 4 MiB, and then exactly what each WINDOW allows
  requirements: [WP-90, WP-93, WP-148]
  steps: [connect, open: 1, open: 2, exhaust-downlink-credit]

- name: uplink-credit
  title: The relay takes 4 MiB, and returns credit only for what the backend's socket took
  requirements: [WP-90, WP-92, WP-148]
  steps: [connect, open: 1, open: 2, exhaust-uplink-credit]

- name: all-credit-returns
  title: The grants for a stream add up to what it sent
  requirements: [WP-183]
  steps:
    - connect
    - open: 1
    - send: DATA 1 a, DATA 1 *1000, DATA 1 bc
    - credited: 1

- name: credit-saturates
  title: Credit beyond 32 bits is no error
  requirements: [WP-95]
  steps:
    - connect
    - open: 1
    - send: 2 x WINDOW 1 4294967295, WINDOW 1 4290772994
    - echo: 1

- name: backend-hangs-up
  title: The backend's end of file closes that stream and no other
  requirements: [WP-96, WP-97]
  steps: [connect, open: 1, open: 2, hang-up: 1, closed: 1, echo: 2]

- name: last-words
  title: What the backend sent before it hung up arrives ahead of the CLOSE
  requirements: [WP-99]
  steps:
    - connect
    - open: 1
    - push: [1, "*200000"]
    - hang-up: 1
    - receive: [1, "*200000"]
    - closed: 1

- name: failed-dial
  title: A stream whose backend refuses it gets CLOSE, and the carrier goes on
  requirements: [WP-96, WP-97]
  given: [no-backend]
  steps: [connect, send: OPEN 1, closed: 1, send: OPEN 2, closed: 2]

- name: client-closes
  title: The client's CLOSE ends that backend connection and no other
  requirements: [WP-97, WP-98]
  steps: [connect, open: 1, open: 2, send: CLOSE 1, disconnected: 1, echo: 2]

- name: late-frames
  title: Frames for a stream that has just closed harm nothing
  requirements: [WP-100]
  modes: *shared-socket
  steps:
    - connect
    - open: 1
    - open: 2
    - hang-up: 1
    - closed: 1
    - send: DATA 1 late, WINDOW 1 1, CLOSE 1
    - send: CLOSE 1
    - echo: 2

- name: session-limit
  title: A stream over the session's limit is refused alone
  requirements: [WP-102, WP-177]
  settings: { session_streams: 2 }
  steps:
    - connect
    - open: 1
    - open: 2
    - open-too-many: 3
    - echo: 1
    - echo: 2
    - connections: 2

- name: relay-limit
  title: A stream over the relay's limit is refused alone, and a place can be freed
  requirements: [WP-102, WP-177]
  settings: { relay_streams: 1 }
  steps:
    - connect
    - open: 1
    - open-too-many: 2
    - echo: 1
    - hang-up: 1
    - closed: 1
    - open: 3
    - echo: 3

- name: forgotten-id
  title: The oldest closed id is forgotten first
  requirements: [WP-101]
  modes: [https, websocket]
  settings: { tombstones: 2 }
  steps:
    - connect
    - send: OPEN 1, CLOSE 1, OPEN 2, CLOSE 2, OPEN 3, CLOSE 3
    - send: DATA 2 remembered, OPEN 4, DATA 4 alive
    - receive: [4, alive]
    - reject: DATA 1 forgotten
