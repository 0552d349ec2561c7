# What Tabbit calls things: the routes, fields and events that the fake has to understand.
#
# Each role is checked against the cassettes. A folder of cassettes may have a wire.yaml of its own,
# with only the lines that differ. A field is a JSON pointer. Where a role lists several values, a
# request may use any of them, except that an event must have its words in all the places under `at`.

route.sign-key: GET /chat/sign-key
route.catalogue: GET /proxy/v1/model_config/models
route.panel-session: POST /panel/session
route.panel-data: GET /panel/{session}/data
route.create-room: POST /api/v3/chat/rooms
route.list-sessions: GET /api/v0/chat/md5-key-sessions/user-sessions
route.rename-session: PUT /proxy/v0/chat/sessions/{session}
route.completion: [POST /api/v1/chat/completion, POST /api/v2/chat/completion]
route.stop: POST /proxy/v0/chat/stop/
route.submit: ["POST /api/v3/chat/rooms/{session}/runs", POST /api/v3/chat/runs]
route.join: POST /api/v3/chat/rooms/{session}/join
route.cancel: POST /api/v3/chat/rooms/{session}/runs/{run}/commands
route.presign: POST /proxy/v0/cos/presigned-upload-url
route.complete-upload: [POST /api/v0/cos/complete-upload, POST /proxy/v0/cos/complete-upload]
route.user: [GET /api/v0/user/base-info, GET /proxy/v0/user/base-info]
route.usage: GET /api/commerce/quota/v1/usage
route.check-in-status: GET /api/commerce/activity/v1/sign-in/status
route.check-in: POST /api/commerce/activity/v1/sign-in
route.legacy-list: POST /newtab
route.legacy-session-new: GET /session/new
route.legacy-chat-new: GET /chat/new
route.legacy-warm-up: GET /session/{session}

# A v1 request.
v1.session: /chat_session_id
v1.prompt: /content
v1.model: /selected_model
v1.references: /references

# Its events. `question` and `answer` give the ids of the two messages.
v1.question: ready
v1.question.at: /request_message_id
v1.answer: message_start
v1.answer.at: /message_id
v1.reasoning: thinking
v1.reasoning.with: []
v1.reasoning.at: /reasoning_content
v1.reasoning-end: thinking_finished
v1.reasoning-end.with: []
v1.text: message_chunk
v1.text.at: /content
v1.calls: message_tool_calls
v1.calls.with: []
v1.calls.at: /tool_calls
v1.answer-end: message_finish
v1.closing: finish

# A v3 submit, its reply, a join and a cancel. Only a submit with no room in its path has `session`.
v3.session: /room_id
v3.prompt: /input_payload/content
v3.model: /input_payload/selected_model/0
v3.references: /input_payload/references
v3.submitted-run: /run_id
v3.cursor: /last_event_id
v3.command: /command_type

# The envelope of a v3 event.
v3.event-id: /event_id
v3.event-name: /event_type
v3.payload: /payload
v3.run: /payload/run_id

# Its events. `with` holds the constants that tell apart events of one name.
v3.history: message_history
v3.history.at: /payload/messages
v3.active-runs: active_runs_snapshot
v3.active-runs.at: /payload/runs
v3.snapshot-end: snapshot_end
v3.question: user_message_created
v3.question.at: /payload/message_id
v3.answer: assistant_message_started
v3.answer.at: /payload/message_id
v3.reasoning: event_message_chunk
v3.reasoning.with: /payload/chunk_type=thinking
v3.reasoning.at: /payload/chunk_payload/reasoning_content
v3.reasoning-end: event_message_chunk
v3.reasoning-end.with: /payload/chunk_type=thinking_finished
v3.text: assistant_message_delta
v3.text.at: [/payload/delta, /payload/chunk_payload/content]
v3.calls: event_message_chunk
v3.calls.with: /payload/chunk_type=message_tool_calls
v3.calls.at: /payload/chunk_payload/tool_calls
v3.closing: run_completed

# A row of a session's history, and a row of a room's active runs.
message.id: /message_id
message.role: /role
message.text: /content
message.reasoning: /reasoning_content
active-run.id: /run_id
active-run.status: /status
active-run.answer: /assistant_message_id

# Where a reply hands out a session. The legacy replies are not JSON, so theirs is the text around it.
panel-session.session: /chat_session_id
create-room.session: /room_id
list-sessions.session: /sessions/0/chat_session_id
legacy-list.session: '"id":"{session}"'
legacy-create.session: '1:"{session}"'
legacy-session-new.session: /session/{session};
legacy-chat-new.session: /chat/{session};
panel-data.history: /messages

# The steps of an upload, and an entry of a prompt's references.
presign.category: /file_category
presign.filename: /original_filename
presign.content-type: /content_type
presign.size: /file_size
presign.file: /file_id
presign.url: /url
presign.download-url: /download_url
complete-upload.file: /file_id
reference.file: [/metadata/file_id, /file_id, /path]
reference.inline: /type=dom
reference.text: /content

# The catalogue and the account. A name with no slash is a query parameter.
catalogue.models: /models
catalogue.name: /display_name
user.id: /user_info/id
usage.user: user_id
usage.used: /usage_percentage
check-in-status.scenes: scene_codes
check-in.scenes: /scene_codes
check-in.key: /request_no
check-in.results: /results
check-in.scene: /scene_code
check-in.offered: [daily_sign_in, desktop_pet]
