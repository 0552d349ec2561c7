# What tabtape assumes about Tabbit. A failure under --live means that Tabbit has changed.

- id: UP-1
  level: SHOULD
  evidence: observed
  text: >-
    GET /api/v0/user/base-info names the account behind a valid cookie.
  touches: [/api/v0/user/base-info, user_info]

- id: UP-2
  level: MUST
  evidence: documented
  text: >-
    GET /chat/sign-key needs no signature, and answers with the key as plain text.
  touches: [/chat/sign-key]

- id: UP-3
  level: MUST
  evidence: observed
  text: >-
    The catalogue lists models by display_name, each with its model_access_type.
  touches: [/proxy/v1/model_config/models, models, display_name, model_access_type]

- id: UP-4
  level: MUST
  evidence: documented
  text: >-
    POST /panel/session answers with a chat_session_id, whose data has the same id and no messages.
  touches: [/panel/session, '/panel/{id}/data', chat_session_id, messages]

- id: UP-5
  level: SHOULD
  evidence: code
  text: >-
    The data of a session that Tabbit never created is a 404.
  touches: ['/panel/{id}/data']

- id: UP-6
  level: SHOULD
  evidence: observed
  text: >-
    Usage needs a user_id, and gives the part used as a string with a percent sign.
  touches: [/api/commerce/quota/v1/usage, usage_percentage]

- id: UP-7
  level: MUST
  evidence: observed
  text: >-
    A v1 turn streams its text in the content of message_chunk events, and ends with finish.
  touches: [/api/v1/chat/completion, chat_session_id, message_chunk, content, finish]

- id: UP-8
  level: MUST
  evidence: observed
  text: >-
    A v3 submit answers with a run_id. A join that came first gets a snapshot, then the text as
    assistant_message_delta events, then run_completed.
  touches: ['/api/v3/chat/rooms/{id}/runs', '/api/v3/chat/rooms/{id}/join', run_id, snapshot_end, assistant_message_delta, delta, run_completed]

- id: UP-9
  level: MUST
  evidence: documented
  text: >-
    A join with the last event_id as its last_event_id gets the rest of the run, with no gap.
  touches: ['/api/v3/chat/rooms/{id}/join', event_id, last_event_id, 'id:']

- id: UP-10
  level: SHOULD
  evidence: documented
  text: >-
    A running v1 turn can be stopped, and a running v3 run can be cancelled.
  touches: [/proxy/v0/chat/stop/, '/api/v3/chat/rooms/{id}/runs/{run}/commands']

- id: UP-11
  level: MUST
  evidence: documented
  text: >-
    A file that is presigned, sent to the object store and completed can be referenced in a prompt,
    and the model then knows what it holds.
  touches: [/proxy/v0/cos/presigned-upload-url, /api/v0/cos/complete-upload, file_id, url, download_url, references]

- id: UP-12
  level: SHOULD
  evidence: observed
  text: >-
    A prompt of 22,000 characters is refused with code 492: by an error event on v1, and by HTTP 429
    on v3.
  touches: [error, code]

- id: UP-13
  level: SHOULD
  evidence: code
  text: >-
    The model calls a tool that is offered in the gateway's wording.

- id: UP-14
  level: POLICY
  evidence: ours
  text: >-
    tabtape's gateway turns each kind of chat into a whole answer: text, an image, an over-long
    prompt and a tool round trip.

- id: UP-15
  level: MUST
  evidence: documented
  text: >-
    A prompt of 20,000 characters is answered, and read to its end.

- id: UP-16
  level: POLICY
  evidence: ours
  text: >-
    A model takes attachments of 50 and 200 KB, and further turns in one session. It reads and
    recalls no less than `account probe` measured, if the profile has its results.
  touches: [references, parent_message_id]

- id: UP-17
  level: MUST
  evidence: observed
  text: >-
    Each flow that a capture was asked for worked, and its cassettes are there.
  no_case: >-
    It is judged from the folder that `--cassettes` names, whichever cases run.
