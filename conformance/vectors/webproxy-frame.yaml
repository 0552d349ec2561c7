# Each frame must also encode to the same bytes again.

- name: hello
  title: HELLO carries the version
  requirement: WP-64
  input: { hex: "10 000000 00000001 01" }
  output: "Hello"

- name: welcome
  title: WELCOME is a bare header
  requirement: WP-64
  input: { hex: "11 000000 00000000" }
  output: "Welcome"

- name: open
  title: OPEN names its stream
  requirement: WP-64
  input: { hex: "01 000001 00000000" }
  output: "Open(1)"

- name: data
  title: A stream id is big-endian
  requirement: WP-64
  input: { hex: "02 010203 00000002 6869" }
  output: "Data(66051, [104, 105])"

- name: window
  title: Credit is big-endian
  requirement: WP-64
  input: { hex: "04 000001 00000004 00010000" }
  output: "Window(1, 65536)"

- name: close
  title: The highest stream id fills three bytes
  requirement: WP-64
  input: { hex: "03 ffffff 00000000" }
  output: "Close(16777215)"
