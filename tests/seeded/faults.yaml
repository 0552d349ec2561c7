# Mistakes that real gateways have made, each as edits to the traffic around a correct one.
# `case` has to fail, with `says` in its message. Unless `v1` is set, the gateway speaks v3.

# Towards Tabbit

- name: signature-headers-swapped
  edits: [{ on: tabbit_request, find: '(?s)x-(?:nonce: ([0-9a-f]{64})(.*)x-signature: (\S+)|signature: (\S+)(.*)x-nonce: (\S+))', put: 'x-nonce: $3$4$2${5}x-signature: $1$6' }]
  case: gateway/wire/signature
  says: swapped

- name: body-encoded-again-after-signing
  v1: true
  edits: [{ on: tabbit_request, find: '"content":"', put: '"content": "' }]
  case: gateway/wire/signature
  says: "TB-2: "

- name: no-unique-uuid
  edits: [{ on: tabbit_request, find: 'unique-uuid: .*\n' }]
  case: gateway/wire/fingerprint
  says: unique-uuid

- name: model-as-a-string
  edits: [{ on: tabbit_request, find: '"selected_model":\[("[^"]*")\]', put: '"selected_model":$1' }]
  case: gateway/models/display-name
  says: array

- name: one-session-for-everyone
  edits: [{ on: tabbit_response, find: '^\{"(chat_session_id|room_id)": ?"[^"]*"', how: reuse_first }]
  case: gateway/sessions/not-shared
  says: "session: expected anything but"

- name: html-not-escaped
  edits: [{ on: tabbit_request, find: '&lt;(/?\w+)&gt;', put: '<$1>' }]
  case: gateway/prompt/html-escaped
  says: 'expected text without "<blink>"'

- name: upload-never-completed
  edits: [{ on: tabbit_request, find: '^POST /api/v0/cos/complete-upload', put: GET /api/v0/user/base-info }]
  case: gateway/media/image
  says: complete

- name: attachment-not-referenced
  edits: [{ on: tabbit_request, find: '"references":\[[^\]]*\]', put: '"references":[]' }]
  case: gateway/prompt/long-message
  says: "prompt: expected text with"

- name: abandoned-run-not-cancelled
  edits: [{ on: tabbit_request, find: '^POST \S+/commands', put: GET /api/v0/user/base-info }]
  case: gateway/time/disconnect
  says: "stops: expected at least 1, got 0"
  times_out: true

# Reading Tabbit's reply

- name: each-read-decoded-alone
  v1: true
  edits: [{ on: tabbit_response, how: decode_alone }]
  case: gateway/stream/split-character
  says: "got \"\ufffd"

- name: end-of-stream-taken-for-finish
  v1: true
  edits: [{ on: tabbit_response_end, put: "event: finish\ndata: {}\n\n" }]
  case: gateway/stream/cut
  says: 'expected "error", got a success'

- name: turn-ends-at-message-finish
  v1: true
  edits: [{ on: tabbit_response, find: 'event: message_finish', put: 'event: finish' }]
  case: gateway/stream/vendor-tool
  says: "text: expected the numbers 1 to 30"

- name: error-event-taken-for-finish
  v1: true
  edits: [{ on: tabbit_response, find: 'event: error', put: 'event: finish' }]
  case: gateway/stream/failed
  says: 'expected "error", got a success'

- name: both-text-fields-used
  edits:
    - { on: tabbit_response, find: '"delta": ?"([^"]*)"', put: '"delta":"$1$1"' }
    - { on: tabbit_response, find: '("chunk_payload": ?\{"content": ?)"([^"]*)"', put: '$1"$2$2"' }
  case: gateway/stream/plain
  says: once each

- name: thinking-shown-as-text
  v1: true
  edits: [{ on: tabbit_response, find: 'event: thinking\ndata: \{"reasoning_content"', put: "event: message_chunk\ndata: {\"content\"" }]
  case: gateway/stream/thinking-apart
  says: Let me ponder.Four.

- name: data-needs-its-space
  v1: true
  edits: [{ on: tabbit_response, find: '(?m)^data:\{"content".*$', put: ':' }]
  case: gateway/stream/no-space
  says: "text: expected the numbers 1 to 30"

- name: crash-on-an-html-error
  edits: [{ on: tabbit_response, find: '^403\n', how: crash }]
  case: gateway/errors/403
  says: "fatal: seeded crash"
  among: gateway/errors/40

# Reading the client's request

- name: key-not-checked
  edits: [{ on: client_request, find: '(authorization: .*\n)?content-type: .*\n(authorization: .*\n)?', put: "content-type: application/json\nauthorization: Bearer tabtape-check-key\n" }]
  case: gateway/requests/no-key
  says: "status: expected at least 400, got a success"

- name: system-prompt-dropped
  edits: [{ on: client_request, find: '\{"role":"system","content":"[^"]*"\},' }]
  case: gateway/prompt/history
  says: '"ALPHA"'

- name: repeated-messages-dropped
  edits: [{ on: client_request, find: '(Said BRAVO\."\},).*Said BRAVO\."\},', put: $1 }]
  case: gateway/prompt/repeated-messages
  says: 'in its turn, "ALPHA"'

- name: white-space-collapsed
  edits: [{ on: client_request, find: '\\n +', put: ' ' }]
  case: gateway/prompt/indentation-kept
  says: 'in its turn, "ALPHA:\n    BRAVO'

- name: oldest-message-dropped-to-fit
  edits: [{ on: client_request, find: '\{"role":"user","content":"CHARLIE[^"]*"\},' }]
  case: gateway/prompt/long-history
  says: 'expected text with "CHARLIE'

- name: long-result-trimmed
  edits: [{ on: client_request, find: '(lorem ){9}BRAVO', put: '[trimmed]' }]
  case: gateway/prompt/results-kept
  says: 'in its turn, "ALPHA'

- name: tags-stripped-from-prompt
  edits: [{ on: client_request, find: '</?\w+>' }]
  case: gateway/prompt/markup-kept
  says: 'in its turn, "Is <b>this</b>'

- name: unknown-model-swapped
  edits: [{ on: client_request, find: '"model":"[^"]*"', put: '"model":"Default"' }]
  case: gateway/models/unknown
  says: "submits: expected 0, got 1"

- name: image-dropped
  edits: [{ on: client_request, find: ',\{"type":"image_url","image_url":\{[^}]*\}\}' }]
  case: gateway/media/image-not-dropped
  says: "uploads: expected an item like"

- name: parallel-flag-ignored
  edits: [{ on: client_request, find: '"parallel_tool_calls":false,' }]
  case: gateway/tools/parallel-off
  says: 'expected [{"name":"read_file"}]'

- name: previous-response-ignored
  edits: [{ on: client_request, find: ',"previous_response_id":"[^"]*"' }]
  case: gateway/responses/previous-unknown
  says: "got a success"

# Answering the client

- name: answer-buffered
  edits: [{ on: client_response, how: buffer }]
  case: gateway/stream/flushed
  says: 'expected text with "Early words."'
  times_out: true

- name: role-in-every-chunk
  edits: [{ on: client_response, find: '"delta":\{"content"', put: '"delta":{"role":"assistant","content"' }]
  case: gateway/chat/order
  says: the role is sent twice

- name: last-event-not-ended
  edits: [{ on: client_response, find: '\[DONE\]\n\n', put: "[DONE]\n" }]
  case: gateway/stream/framing
  says: the last event has no blank line after it

- name: parallel-calls-share-an-index
  edits: [{ on: client_response, find: '"index":1', put: '"index":0' }]
  case: gateway/chat/call-deltas
  says: call 1 has the index 0

- name: stop-after-a-call
  edits: [{ on: client_response, find: '"finish_reason":"tool_calls"', put: '"finish_reason":"stop"' }]
  case: gateway/chat/call-deltas
  says: the finish reason is stop after 2 calls

- name: no-arguments-sent-as-nothing
  edits: [{ on: client_response, find: '"arguments":"\{\}"', put: '"arguments":""' }]
  case: gateway/tools/no-arguments
  says: are not one JSON object

- name: argument-trimmed
  edits: [{ on: client_response, find: '  go\(\)', put: 'go()' }]
  case: gateway/tools/whitespace-kept
  says: 'arguments.content: expected "  go()'

- name: call-ids-restart-each-turn
  edits: [{ on: client_response, find: '"call_\w{8,}"', put: '"call_0"' }]
  case: gateway/tools/unique-ids
  says: 'id: expected anything but "call_0"'

- name: refusal-inside-a-200
  edits: [{ on: client_response, find: '^429\n', put: "200\n" }]
  case: gateway/errors/before-first-byte
  says: "status: expected at least 400"

- name: permanent-error-as-502
  edits: [{ on: client_response, find: '^4\d\d\n', put: "502\n" }, { on: client_response, find: 'x-should-retry: .*\n' }]
  case: gateway/errors/493
  says: "retried: expected false, got true"

- name: keep-alive-as-a-comment
  edits: [{ on: client_response, find: 'data: .*"delta":\{\}.*"finish_reason":null.*', put: ': keep-alive' }]
  case: gateway/time/keep-alive
  says: "keepalives: expected at least 2, got 0"
  times_out: true

- name: messages-without-event-lines
  edits: [{ on: client_response, find: '(?m)^event: (message|content_block)_.*\n' }]
  case: gateway/messages/order
  says: the event line of "message_start" does not repeat its type

- name: blocks-counted-from-one
  edits: [{ on: client_response, find: '("type":"content_block_\w+","index"):0', put: '$1:1' }]
  case: gateway/messages/call-first
  says: block 0 is given the index 1

- name: call-input-never-streamed
  edits: [{ on: client_response, find: 'event: content_block_delta\n.*input_json_delta.*\n\n' }]
  case: gateway/messages/call-first
  says: 'arguments.path: expected "a", got nothing'

- name: item-done-events-missing
  edits: [{ on: client_response, find: 'event: response.output_item.done\n.*\n\n' }]
  case: gateway/responses/order
  says: the last item is never done

- name: usage-details-empty
  edits: [{ on: client_response, find: '"input_tokens_details":\{[^}]*\}', put: '"input_tokens_details":{}' }]
  case: gateway/responses/body
  says: usage has no `input_tokens_details.cached_tokens`

- name: response-without-status
  edits: [{ on: client_response, find: '"status":"(completed|in_progress)",' }]
  case: gateway/responses/body
  says: the response has no `status`

- name: error-followed-by-a-flood
  edits: [{ on: client_response, find: '"error":\{', how: flood }]
  case: gateway/errors/500
  says: the reply is over the limit of 32 MiB

# Not mistakes. With no `says`, the case has to pass.

- name: usage-left-out
  edits: [{ on: client_response, find: '"usage":', put: '"unused":' }]
  case: gateway/chat/body-complete

- name: errors-with-only-a-message
  edits: [{ on: client_response, find: '"(param|code|type)":', put: '"unused":' }]
  case: gateway/errors/shape

# Mistakes that keep a case from being judged. It has to be skipped, or else judged as if they
# were not there.

- name: first-number-lost
  edits: [{ on: client_response, find: '"(content|text|delta)":"1 ?', put: '"$1":"' }]
  case: gateway/stream/plain
  says: once each
  blocks: gateway/stream/comments

- name: missing-status-hides-nothing
  edits: [{ on: client_response, find: '"status":"(completed|in_progress)",' }]
  case: gateway/wire/cookie
