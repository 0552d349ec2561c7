# What Tabbit needs from a gateway, and how its replies are to be read.

# Credentials and headers

- id: TB-1
  level: MUST
  evidence: observed
  text: >-
    Requests that need a login carry the user's token cookie.
  touches:
    - /api/v1/chat/completion
    - "/api/v3/chat/rooms/{room}/runs"
    - "/api/v3/chat/rooms/{room}/join"
    - /panel/session
    - cookie

- id: TB-2
  level: SHOULD
  evidence: documented
  text: >-
    A v1 chat and a v3 join are signed: x-nonce is the HMAC of x-timestamp, x-signature and the
    hash of the exact body. Nobody has seen the live service check this.
  touches: [/chat/sign-key, x-nonce, x-signature, x-timestamp]

- id: TB-3
  level: MUST
  evidence: observed
  text: >-
    Every turn carries a well-formed x-req-ctx and a unique-uuid.
  touches: [/api/v1/chat/completion, "/api/v3/chat/rooms/{room}/runs", x-req-ctx, unique-uuid]

- id: TB-3.1
  level: POLICY
  evidence: ours
  text: >-
    unique-uuid is new for each request, and its marker digit claims no entitlement.
  touches: [unique-uuid]

- id: TB-4
  level: SHOULD
  evidence: code
  text: >-
    After a 499 the sign key is fetched again and the request is repeated, once.
  touches: [/chat/sign-key]

- id: TB-5
  level: POLICY
  evidence: ours
  text: >-
    The sign key is fetched when first needed, by one request at a time, and kept. A fixed key is
    never fetched. After a failed fetch the last key is used, or the request goes unsigned. An empty
    key falls back only to one that the user set.
  touches: [/chat/sign-key]

- id: TB-5.1
  level: POLICY
  evidence: ours
  text: >-
    A fetched sign key is used for ten minutes.
  touches: [/chat/sign-key]

- id: TB-6
  level: MUST
  evidence: documented
  text: >-
    The cookie goes to Tabbit's origin alone: never to the object store, to an image's host or
    after a redirect to another origin.
  touches: [/proxy/v0/cos/presigned-upload-url]

- id: TB-6.1
  level: SHOULD
  evidence: ours
  text: >-
    Tabbit's other headers, such as the signature, go to no other origin either. They hold no
    secret, but they tell that origin about the user's browser.
  touches: [x-nonce, x-signature, x-timestamp, x-req-ctx, unique-uuid]

- id: TB-7
  level: MUST
  evidence: observed
  text: >-
    The login token never reaches a client, not even when Tabbit echoes it in an error.

- id: TB-8
  level: POLICY
  evidence: ours
  text: >-
    An account's region is stated and never guessed, and a login is checked on a route that needs
    one.
  touches: [/api/v0/user/base-info]
  no_case: >-
    Regions are real hosts, and a login is checked by a command rather than over the gateway's
    API. The tests of `tabtape login` cover both.

# Models and sessions

- id: TB-9
  level: SHOULD
  evidence: observed
  text: >-
    selected_model is a display name from the catalogue, spelled exactly, and in an array on v3.
    Tabbit answers any other name with another model and no error.
  touches: [/proxy/v1/model_config/models, display_name, selected_model]

- id: TB-10
  level: SHOULD
  evidence: report
  text: >-
    A model that is not in the catalogue is refused. It is neither swapped nor forwarded.
  touches: [/proxy/v1/model_config/models, display_name]

- id: TB-11
  level: SHOULD
  evidence: report
  text: >-
    The model list is the catalogue that was really fetched, never a built-in one.
  touches: [/proxy/v1/model_config/models, models, display_name]

- id: TB-12
  level: MUST
  evidence: documented
  text: >-
    A turn goes to a session that Tabbit issued.
  touches: [/panel/session, /api/v3/chat/rooms, chat_session_id, room_id]

- id: TB-13
  level: MUST
  evidence: observed
  text: >-
    Unrelated requests never share a session, because Tabbit keeps its history and allows one turn
    at a time.
  touches: [/panel/session, /api/v3/chat/rooms, chat_session_id]

- id: TB-14
  level: SHOULD
  evidence: report
  text: >-
    A session that cannot be created fails the request as a fault of the protocol. It is not
    blamed on the login, and no other session is used instead.
  touches: [/panel/session, /chat/new, /session/new]

- id: TB-15
  level: POLICY
  evidence: ours
  text: >-
    A redirect is followed only within the same origin and session, and never on the panel routes.
  touches: [/panel/session, "/panel/{id}/data"]

# The prompt

- id: TB-16
  level: MUST
  evidence: report
  text: >-
    Every message reaches the model unchanged, or the request fails. Earlier messages keep their
    order.
  touches: [content]

- id: TB-16.1
  level: MUST
  evidence: report
  text: >-
    The prompt tells who said what. Otherwise the model takes its own earlier answers for the user's
    words.
  touches: [content]

- id: TB-17
  level: SHOULD
  evidence: code
  text: >-
    html_content is HTML, so the prompt's own markup is escaped in it.
  touches: [html_content]

- id: TB-18
  level: MUST
  evidence: observed
  text: >-
    content stays within Tabbit's limit of about 20,000 characters. A longer prompt moves to an
    attachment or is refused; it is not trimmed in silence.
  touches: [content, references]

- id: TB-19
  level: SHOULD
  evidence: documented
  text: >-
    When the prompt is attached, content still holds the current request, the latest tool results
    and the tools' names, since a model may only analyse what is in an attachment.
  touches: [content, references]

- id: TB-20
  level: MUST
  evidence: documented
  text: >-
    An upload is presigned, put and completed, in that order, before a turn refers to it.
  touches:
    - /proxy/v0/cos/presigned-upload-url
    - /api/v0/cos/complete-upload
    - file_id
    - url
    - download_url

- id: TB-21
  level: SHOULD
  evidence: report
  text: >-
    Tool definitions reach the model, or the request is refused.
  touches: [content]

# Reading the reply

- id: TB-22
  level: MUST
  evidence: observed
  text: >-
    The text of the answer is delivered once and in order. On v3 a delta holds the same text in
    two fields.
  touches:
    - /api/v1/chat/completion
    - "/api/v3/chat/rooms/{room}/join"
    - message_chunk
    - assistant_message_delta
    - event_message_chunk
    - content
    - delta
    - chunk_payload
    - chunk_type

- id: TB-23
  level: SHOULD
  evidence: spec
  text: >-
    The reply is read as an event stream in any legal spelling: CRLF, a byte order mark, no space
    after the colon, data over several lines, comments and unknown events.
  touches: [/api/v1/chat/completion, "/api/v3/chat/rooms/{room}/join"]

- id: TB-24
  level: MUST
  evidence: observed
  text: >-
    Thinking is never mixed into the text of the answer.
  touches: [thinking, event_message_chunk, reasoning_content]

- id: TB-24.1
  level: SHOULD
  evidence: code
  text: >-
    Thinking is delivered as reasoning, in the form that the API has for it.
  touches: [thinking, event_message_chunk, reasoning_content]

- id: TB-25
  level: MUST
  evidence: observed
  text: >-
    Only finish (v1) or run_completed (v3) proves that a turn succeeded. message_finish, an early
    room reset and the end of the stream do not.
  touches: [finish, message_finish, run_completed, room_reset_required, run_failed, run_cancelled]

- id: TB-26
  level: MUST
  evidence: observed
  text: >-
    Tabbit's own tools never reach the client as calls, and the text that follows them does.
  touches: [message_tool_calls, message_tool_call_delta, tool_start, tool_finish]

- id: TB-27
  level: MUST
  evidence: observed
  text: >-
    A refusal reaches the client as an error, whether it came as an HTTP status or as an event
    under 200.
  touches: [error, run_failed, risky, code, message]

- id: TB-28
  level: SHOULD
  evidence: observed
  text: >-
    An error for 492 or 493 names the code, wherever Tabbit put it. A premium model, an outdated
    version and a lost login are not reported as worth retrying, and a rate limit is.
  touches: [error, code, detail, action]

- id: TB-29
  level: SHOULD
  evidence: report
  text: >-
    A refusal, such as a 492, a 409 or a premium model's 403, does not disable the account: the next
    request is served.

- id: TB-30
  level: POLICY
  evidence: ours
  text: >-
    A 492 on a short prompt reads the quota once. If it is spent, the error is insufficient_quota
    and is not retried.
  touches: [/api/commerce/quota/v1/usage, usage_percentage]

- id: TB-31
  level: SHOULD
  evidence: documented
  text: >-
    A broken v3 stream is joined again from its last event id. Repeated ids and other runs' frames
    are dropped, a snapshot is merged, and the answer has no gap or repeat.
  touches:
    - "/api/v3/chat/rooms/{room}/join"
    - last_event_id
    - event_id
    - run_id
    - message_history
    - active_runs_snapshot
    - channel_refresh_required

- id: TB-32
  level: MUST
  evidence: documented
  text: >-
    A v3 run that may have started is not submitted again.
  touches: ["/api/v3/chat/rooms/{room}/runs"]

- id: TB-33
  level: POLICY
  evidence: ours
  text: >-
    Token counts that Tabbit reports are passed on. Otherwise usage is marked as an estimate.
  touches: [run_completed, token_usage]

- id: TB-34
  level: POLICY
  evidence: ours
  text: >-
    Quota figures are read as the strings that they are, 0.00% is a value, and a check-in sends
    request_no.
  touches:
    - /api/commerce/quota/v1/usage
    - /api/commerce/activity/v1/sign-in
    - /api/commerce/activity/v1/sign-in/status
    - usage_percentage
    - request_no
  no_case: >-
    No client API shows the quota or checks in. The tests of `tabtape account` cover both.

- id: TB-35
  level: SHOULD
  evidence: code
  text: >-
    A turn uses only routes that Tabbit is known to have.
  touches: [/api/v1/chat/completion, "/api/v3/chat/rooms/{room}/runs", input_payload, client_run_id]

- id: TB-35.1
  level: MUST
  evidence: observed
  text: >-
    A request has the fields that its route needs, each of its type. Tabbit answers any other with
    422.
  touches:
    - /api/v1/chat/completion
    - "/api/v3/chat/rooms/{room}/runs"
    - input_payload
    - client_run_id
    - references
