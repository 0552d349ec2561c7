# Chat Completions: POST /v1/chat/completions.

- id: CC-27
  level: MUST
  evidence: code
  text: >-
    Messages may have the roles system, developer, user, assistant and tool, in any order and with
    an optional name.
  clients: [Vercel AI SDK, Cline]

- id: CC-28
  level: MUST
  evidence: spec
  text: >-
    The content of any message is a string or a list of parts. Text parts are joined in order.
  clients: [openai (Python), openai (Node), anthropic (Python), anthropic (Node), Vercel AI SDK, Cline]

- id: CC-29
  level: SHOULD
  evidence: report
  text: >-
    An assistant message with tool_calls may have null, empty or no content. Its calls and their
    results reach the prompt, even with echoed extra fields or arguments that are not JSON.
  clients: [openai (Python), openai (Node), anthropic (Python), anthropic (Node), Vercel AI SDK]

- id: CC-30
  level: MUST
  evidence: spec
  text: >-
    Function tools need only a name, an empty list means no tools, and tool_choice may also be an
    allowed_tools object.

- id: CC-30.1
  level: POLICY
  evidence: ours
  text: >-
    A tool_choice that names a tool which was not offered is a 400.

- id: CC-31
  level: MUST
  evidence: spec
  text: >-
    Both max_tokens and max_completion_tokens are accepted, and stop is a string or a list of up
    to four.
  clients: [Cline, LangChain]

- id: CC-31.1
  level: POLICY
  evidence: ours
  text: >-
    Sampling fields, seed, user, store, metadata and reasoning_effort are accepted and have no
    effect.

- id: CC-32
  level: MUST
  evidence: spec
  text: >-
    response_format may be text, json_object or json_schema, and n may be 1.

- id: CC-32.1
  level: POLICY
  evidence: ours
  text: >-
    An n above 1 gets that many choices or a 400 that names n, never a single choice.

- id: CC-33
  level: MUST
  evidence: spec
  text: >-
    A completion has id, object "chat.completion", created in seconds, model and choices, each
    with index, finish_reason and an assistant message. A call has id, type "function", a name,
    and arguments as a string.
  clients: [Vercel AI SDK]

- id: CC-33.1
  level: SHOULD
  evidence: spec
  text: >-
    A completion also has logprobs and refusal, both null, and leaves out tool_calls when there
    are none. If it has usage, that holds all three counts.

- id: CC-34
  level: MUST
  evidence: spec
  text: >-
    All chunks share one id, and have created, model and object "chat.completion.chunk". Each choice
    has index and delta. Frames have no event line.
  clients: [openai (Python)]

- id: CC-34.1
  level: SHOULD
  evidence: spec
  text: >-
    All chunks share one created and model, and each choice has finish_reason, null until the end.

- id: CC-35
  level: MUST
  evidence: run
  text: >-
    A stream is: the role, exactly once; text and call deltas; one finish reason; usage, if asked
    for; [DONE]; and nothing more.
  clients: [openai (Python), openai (Node)]

- id: CC-36
  level: MUST
  evidence: run
  text: >-
    Call deltas have an index that counts calls from 0. The first delta of a call has its id, type
    and whole name, and later ones only arguments. One call ends before the next starts.
  clients: [openai (Python), openai (Node), Vercel AI SDK, LangChain, Cline]

- id: CC-37
  level: MUST
  evidence: spec
  text: >-
    The finish reason is length if the output was cut, tool_calls if a call was sent, and
    otherwise stop.
  clients: [openai (Node), Vercel AI SDK]

- id: CC-38
  level: MUST
  evidence: spec
  text: >-
    With stream_options.include_usage, the last chunk has no choices and holds the three usage
    counts.
  clients: [openai (Python), Cline, Vercel AI SDK]

- id: CC-38.1
  level: POLICY
  evidence: ours
  text: >-
    No chunk without choices is sent unasked, since much code reads the first choice of each. When
    usage was asked for, the earlier chunks have usage null.

- id: CC-39
  level: MUST
  evidence: run
  text: >-
    A failed stream has a frame that holds an error object, and no finish reason.
  clients: [openai (Python), openai (Node), Vercel AI SDK, LangChain]

- id: CC-39.1
  level: POLICY
  evidence: ours
  text: >-
    The error frame is followed by [DONE], and by nothing else.

- id: CC-39.2
  level: POLICY
  evidence: ours
  text: >-
    If trying again can help, the message of an error in a stream names the status that it would
    have had. pi decides on a retry by the message alone.
  clients: [pi]
