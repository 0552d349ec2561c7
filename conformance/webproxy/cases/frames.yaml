# Frames and batches, at their limits and beyond.

- name: largest
  title: A payload of 1 MiB and a batch of 4096 frames are carried
  requirements: [WP-75, WP-77]
  steps:
    - connect
    - open: 1
    - send: DATA 1 *1048576
    - receive: [1, "*1048576"]
    - send: 4096 x DATA 1 *1
    - receive: [1, "*4096"]

- name: chunk-size
  title: The relay sends no DATA payload over 64 KiB
  requirements: [WP-78]
  steps:
    - connect
    - open: 1
    - push: [1, "*300000"]
    - receive: [1, "*300000"]
    - largest-data: 65536

- name: beyond-the-limits
  title: Nothing of an overlong, overfull or cut batch reaches the backend
  requirements: [WP-75, WP-76, WP-77]
  each:
    - DATA 1 *1048577
    - 4097 x DATA 1 *1
    - hex 02 000001 00000009 637574
  steps:
    - connect
    - open: 1
    - offer: "{each}"
    - backend-got: [1, ""]

- name: misshapen
  title: A misshapen DATA, CLOSE or WINDOW is not acknowledged
  requirements: [WP-66, WP-67, WP-68]
  each: [DATA 1, DATA 0 text, CLOSE 1 reason, WINDOW 1 0, hex 04 000001 00000002 0001]
  steps:
    - connect
    - open: 1
    - reject: "{each}"

- name: violation-ends-the-session
  title: A violation spoils its whole batch and ends the session
  requirements: [WP-81, WP-82]
  modes: [https, websocket]
  each:
    - hex 7e 000001 00000000
    - hex 02 0000
    - PING 0
    - HELLO 0
    - PONG 0 *65
    - OPEN 1
    - OPEN 3 payload
    - WINDOW 3 1
  steps:
    - connect
    - open: 1
    - reject: "DATA 1 spoilt, {each}"
    - disconnected: 1
    - backend-got: [1, ""]
    - create: { expect: local-404 }

- name: violation-on-a-polled-lane
  title: A violation on one polled lane ends the whole session
  requirements: [WP-82]
  modes: [https-lanes]
  steps:
    - connect
    - open: 1
    - open: 2
    - up: { frames: "DATA 1 spoilt, OPEN 1", expect: local-404 }
    - disconnected: 2
    - backend-got: [1, ""]

- name: stray-pong
  title: A PONG that nobody asked for is ignored
  requirements: [WP-83]
  modes: [https, https-lanes, websocket]
  steps:
    - connect
    - open: 1
    - send: PONG 0 *64
    - echo: 1
