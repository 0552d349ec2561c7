# Anthropic Messages: POST /v1/messages.

- id: CC-54
  level: MUST
  evidence: code
  text: >-
    Both anthropic-version values in use, 2023-06-01 and 2026-10-21, are accepted, as is any
    anthropic-beta.
  clients: [anthropic (Python), anthropic (Node), Vercel AI SDK, Claude Code]

- id: CC-55
  level: MUST
  evidence: spec
  text: >-
    system is a string or text blocks. Roles may repeat, system may appear among them, and a last
    assistant turn is a prefix to continue. cache_control, metadata, context_management and thinking
    are accepted.
  clients: [Claude Code]

- id: CC-55.1
  level: SHOULD
  evidence: spec
  text: >-
    A request without model, messages or max_tokens is a 400, and a max_tokens of 0 is accepted.

- id: CC-56
  level: MUST
  evidence: code
  text: >-
    A tool_result holds a string, blocks or nothing, and may be an error. Thinking blocks and
    server tools do not make a request fail.
  clients: [Claude Code, Vercel AI SDK]

- id: CC-56.1
  level: SHOULD
  evidence: run
  text: >-
    A tool_reference in a tool_result tells the model which tool its search has found.
  clients: [Claude Code]

- id: CC-57
  level: MUST
  evidence: code
  text: >-
    A message has id, type, role, model, content, stop_reason, stop_sequence and both usage
    counts. The input of a tool_use block is an object.
  clients: [Claude Code, anthropic (Python), anthropic (Node)]

- id: CC-58
  level: MUST
  evidence: run
  text: >-
    A stream is one message_start with empty content and usage, the blocks, message_delta and
    message_stop. Every frame has an event line that repeats its type.
  clients: [anthropic (Python), anthropic (Node), Vercel AI SDK]

- id: CC-59
  level: MUST
  evidence: run
  text: >-
    Block indexes count from 0. One block is open at a time, its deltas are of its own kind, and a
    text block starts empty.
  clients: [anthropic (Python), anthropic (Node), Claude Code]

- id: CC-60
  level: MUST
  evidence: code
  text: >-
    A tool_use block starts with id, name and an empty input. Its input follows as
    input_json_delta pieces that join to one object.
  clients: [anthropic (Python), Claude Code]

- id: CC-61
  level: MUST
  evidence: run
  text: >-
    message_delta has usage.output_tokens and the stop reason: max_tokens, tool_use, stop_sequence
    with the string that matched, or end_turn.
  clients: [anthropic (Python), anthropic (Node), Vercel AI SDK]

- id: CC-62
  level: MUST
  evidence: run
  text: >-
    A failed stream ends with an error event in Anthropic's error shape, and has no message_stop.
  clients: [anthropic (Python), anthropic (Node), Vercel AI SDK]

- id: CC-63
  level: MUST
  evidence: spec
  text: >-
    POST /v1/messages/count_tokens takes a request without max_tokens and answers with
    input_tokens.
  clients: [Claude Code]

- id: CC-63.1
  level: SHOULD
  evidence: report
  text: >-
    The count covers the system prompt, tools, calls and results, and spends no upstream turn.
  clients: [Claude Code]
