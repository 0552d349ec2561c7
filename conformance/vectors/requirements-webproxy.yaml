# The WEB proxy's computations. Its other requirements belong to the webproxy suite.

- id: WP-1
  level: MUST
  evidence: spec
  text: Both ends hash the hostname in lower-case ASCII, with international labels as A-labels.

- id: WP-4
  level: MUST
  evidence: spec
  text: The capability comes out as in the examples that the protocol publishes.

- id: WP-31
  level: REFERENCE
  evidence: spec
  text: >-
    A token is a 16-byte nonce and then the first 16 bytes of an HMAC-SHA256 over the label
    tproxy-server-token-v1, a zero byte, its kind (1 bootstrap, 2 session) and that nonce.

- id: WP-64
  level: MUST
  evidence: spec
  text: >-
    A frame is one byte of type, three of stream id, four of payload length and the payload, with
    every number unsigned and big-endian.
