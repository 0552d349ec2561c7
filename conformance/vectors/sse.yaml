# Worked out from the WHATWG event-stream rules. Each input is decoded whole, byte by byte and
# split at every offset. An output leaves out the default name (message) and an empty id.

- name: lf
  title: LF ends a line
  requirement: SSE-1
  input: "event: ready\ndata: {}\n\nevent: finish\ndata: {}\n\n"
  output: [{ event: ready, data: "{}" }, { event: finish, data: "{}" }]

- name: crlf
  title: CRLF is one line end, even when a read ends between the two
  requirement: SSE-1
  input: "data: a\r\ndata: b\r\n\r\ndata: c\r\n\r\n"
  output: [{ data: "a\nb" }, { data: c }]

- name: cr
  title: A lone CR ends a line, with no wait for a byte after it
  requirement: SSE-1
  input: "event: tick\rdata: a\r\r"
  output: [{ event: tick, data: a }]

- name: lf-cr
  title: LF then CR is two line ends
  requirement: SSE-1
  input: "data: a\n\rdata: b\r\n\n"
  output: [{ data: a }, { data: b }]

- name: other-separators
  title: Unicode line separators do not end a line
  requirement: SSE-1
  input: "data: a\u2028b\u0085c\fd\n\n"
  output: [{ data: "a\u2028b\u0085c\fd" }]

- name: unfinished
  title: An event without its blank line is dropped
  requirement: SSE-1
  input: "data: kept\n\ndata: lost\n"
  output: [{ data: kept }]

- name: blank-lines
  title: Spare blank lines dispatch nothing
  requirement: SSE-1
  input: "\n\ndata: a\n\n\n\n"
  output: [{ data: a }]

- name: space
  title: One space after the colon is dropped, and no more
  requirement: SSE-2
  input: "data:a\n\ndata:  b \n\ndata:\tc\n\n"
  output: [{ data: a }, { data: " b " }, { data: "\tc" }]

- name: colons
  title: Only the first colon ends the name
  requirement: SSE-2
  input: "data: http://a:1/\n\n"
  output: [{ data: "http://a:1/" }]

- name: no-colon
  title: A line without a colon is a field with an empty value
  requirement: SSE-2
  input: "data\ndata\n\n"
  output: [{ data: "\n" }]

- name: comments
  title: A comment may stand anywhere
  requirement: SSE-2
  input: ": hello\n\ndata: a\n:data: b\ndata: c\n\n"
  output: [{ data: "a\nc" }]

- name: unknown-fields
  title: A name that is nearly right is unknown
  requirement: SSE-2
  input: "DATA: a\ndata : b\n data: c\ndatas: d\ndata: e\n\n"
  output: [{ data: e }]

- name: joined-data
  title: Data lines are joined, empty ones too
  requirement: SSE-3
  input: "data: {\ndata:\ndata: }\n\n"
  output: [{ data: "{\n\n}" }]

- name: empty-data
  title: Empty data is still an event
  requirement: SSE-3
  input: "event: close\ndata:\n\n"
  output: [{ event: close, data: "" }]

- name: no-data
  title: A name without data is forgotten
  requirement: SSE-3
  input: "event: close\n\ndata: a\n\n"
  output: [{ data: a }]

- name: last-name
  title: The last name wins, and may follow the data
  requirement: SSE-3
  input: "event: a\ndata: x\nevent: b\n\nevent: c\nevent:\ndata: z\n\n"
  output: [{ event: b, data: x }, { data: z }]

- name: id
  title: An id lasts until it is replaced or emptied
  requirement: SSE-4
  input: "id: e-1\ndata: a\n\ndata: b\n\nid\ndata: c\n\n"
  output: [{ data: a, id: e-1 }, { data: b, id: e-1 }, { data: c }]

- name: id-alone
  title: An id counts even in a frame without data
  requirement: SSE-4
  input: "id: e-2\n\ndata: a\n\n"
  output: [{ data: a, id: e-2 }]

- name: id-nul
  title: An id that holds NUL is passed over
  requirement: SSE-4
  input: "id: e-1\nid: e\0\ndata: a\n\n"
  output: [{ data: a, id: e-1 }]

- name: retry
  title: A retry must be all digits
  requirement: SSE-4
  input: "retry: 0250\nretry: +7\nretry: 9s\nretry:\n\n"
  output: [{ retry: 250 }]

- name: multibyte
  title: A character may be split between reads
  requirement: SSE-5
  input: "data: é雨🐇\n\n"
  output: [{ data: é雨🐇 }]

- name: bom
  title: Only the first byte order mark is dropped
  requirement: SSE-5
  input: "\ufeffdata: \ufeffa\n\n\ufeffdata: b\n\n"
  output: [{ data: "\ufeffa" }]

- name: malformed
  title: A cut character becomes U+FFFD, and the line end after it survives
  requirement: SSE-5
  input: { hex: "646174613a e99b 0a0a 646174613a ff61 0a0a" }
  output: [{ data: "\ufffd" }, { data: "\ufffda" }]
