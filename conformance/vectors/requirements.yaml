# Computations with one right answer.

- id: SIGN-1
  level: MUST
  evidence: documented
  text: >-
    x-nonce is the lower-case hex HMAC-SHA256 of three parts joined by dots: x-timestamp,
    x-signature and the hex SHA-256 of the bytes sent. The key is used as text.
  touches: [/chat/sign-key, x-nonce, x-signature, x-timestamp]

- id: SIGN-2
  level: SHOULD
  evidence: code
  text: >-
    unique-uuid holds the time in seconds as eight hex digits at indexes 2, 7, 11, 14, 18, 21, 25
    and 28, and 0 at index 5.
  touches: [unique-uuid]

- id: SIGN-3
  level: MUST
  evidence: observed
  text: >-
    x-req-ctx is the version and its build number, as "version(build)", in padded base64.
  touches: [x-req-ctx]

- id: SSE-1
  level: MUST
  evidence: spec
  text: >-
    A line ends at CRLF, LF or CR, and an event at a blank line. An event that no blank line ends
    is dropped. Where reads end makes no difference.

- id: SSE-2
  level: MUST
  evidence: spec
  text: >-
    A line is a field's name, then a colon, at most one space and its value. Names are
    case-sensitive. Comments and unknown fields are passed over.

- id: SSE-3
  level: MUST
  evidence: spec
  text: >-
    The data lines of an event are joined by line feeds. An event with none is not dispatched, and
    its name does not carry over.

- id: SSE-4
  level: MUST
  evidence: spec
  text: >-
    An id lasts until the next one, unless it holds NUL. A retry is taken only if it is all
    digits.

- id: SSE-5
  level: MUST
  evidence: spec
  text: >-
    The stream is UTF-8. One leading byte order mark is dropped, and a malformed sequence becomes
    U+FFFD.
