# What `tabtape diff` cannot tell from Tabbit's traffic alone.

# Fields whose values act as names: a chunk_type is an event's real name, and a code is a status.
naming_fields: [chunk_type, code]

# Events, and fields and values in them, that depend on what the model does or on when the client
# hangs up. One that is new, or missing from some flows, is no drift. One that is missing from all
# of them, or has moved, is inconclusive.
occasional:
  POST /api/v1/chat/completion:
    [thinking, thinking_finished, title, close,
     message_tool_call_delta, message_tool_calls, tool_start, tool_finish]
  POST /api/v3/chat/rooms/{id}/join:
    [event_message_chunk, thinking, thinking_finished, reasoning_content, session_title_updated,
     room_reset_required, message_tool_call_delta, message_tool_calls, tool_start, tool_finish]

# The occasional events that may come at any point.
unordered:
  POST /api/v1/chat/completion: [title]
  POST /api/v3/chat/rooms/{id}/join: [session_title_updated]

# What tabtape's client sends, besides what the reconstructed cassettes show. Any other header or
# field in a browser's request is one that we lack.
also_sent:
  "*": [accept, cookie, origin, referer, trace-id, user-agent]
  GET /chat/sign-key: [x-req-ctx, unique-uuid]
  GET /api/commerce/quota/v1/usage: [x-req-ctx, unique-uuid]
  GET /proxy/v1/model_config/models: [x-req-ctx, unique-uuid, x-timestamp, x-signature, x-nonce]
  POST /api/v1/chat/completion:
    [x-req-ctx, unique-uuid, x-timestamp, x-signature, x-nonce, id, file_id, attachment_id]
  POST /proxy/v0/chat/stop/: [x-req-ctx, unique-uuid, x-timestamp, x-signature, x-nonce, room_id]
  POST /api/v3/chat/rooms: [x-req-ctx, unique-uuid]
  POST /api/v3/chat/rooms/{id}/join: [x-req-ctx, unique-uuid, x-timestamp, x-signature, x-nonce]
  POST /api/v3/chat/rooms/{id}/runs: [x-req-ctx, unique-uuid, file_id, attachment_id]
  POST /api/v3/chat/rooms/{id}/runs/{id}/commands: [x-req-ctx, unique-uuid]
