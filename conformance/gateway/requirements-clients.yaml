# What clients need from every API. A dotted id is a weaker or stricter part of its parent.

# Transport

- id: CC-1
  level: MUST
  evidence: spec
  text: >-
    The path alone selects the route. A query string, such as ?beta=true, changes nothing.
  clients: [Claude Code]

- id: CC-2
  level: MUST
  evidence: spec
  text: >-
    The client's key is accepted as a bearer token on every route, and in x-api-key on Messages.
  clients: [openai (Python), openai (Node), anthropic (Python), anthropic (Node), Vercel AI SDK, Claude Code]

- id: CC-2.1
  level: SHOULD
  evidence: code
  text: >-
    The key is accepted in x-api-key on the OpenAI routes too, and in both headers at once.
  clients: [Claude Code]

- id: CC-3
  level: MUST
  evidence: code
  text: >-
    Headers and fields that the gateway does not know are passed over at any depth, and an
    optional field set to null counts as not given.
  clients: [Claude Code, Codex]

- id: CC-4
  level: MUST
  evidence: spec
  text: >-
    A request that does not mention stream is answered with a single JSON document.
  clients: [openai (Python), openai (Node), anthropic (Python), anthropic (Node)]

- id: CC-4.1
  level: POLICY
  evidence: ours
  text: >-
    A request of several megabytes is served, because agents send their whole history each turn.

- id: CC-5
  level: MUST
  evidence: run
  text: >-
    A streamed answer is a 200 of type text/event-stream. Each event holds JSON and is closed by a
    blank line. No retry line appears.
  clients: [openai (Python), openai (Node), Vercel AI SDK, LangChain]

- id: CC-5.1
  level: SHOULD
  evidence: run
  text: >-
    An event has one data line, and no id line: some clients fail on a comment that follows an id.
  clients: [openai (Python), LangChain]

- id: CC-5.2
  level: SHOULD
  evidence: spec
  text: >-
    Text is sent as it comes. An answer that is held until it is whole still works, but its user
    sees nothing meanwhile.

- id: CC-6
  level: MUST
  evidence: report
  text: >-
    A character whose bytes arrive in different reads, from upstream or from the client, stays
    intact.

- id: CC-6.1
  level: SHOULD
  evidence: report
  text: >-
    A long piece of text is streamed as several deltas, so that no line is far above 16 KiB.
  clients: [Open WebUI]

- id: CC-7
  level: MUST
  evidence: code
  text: >-
    No response, item or call id is used twice, in one turn or across turns.
  clients: [Codex, Claude Code, Cline]

- id: CC-7.1
  level: POLICY
  evidence: ours
  text: >-
    Ids hold only letters, digits, _ and -. The answer names the model as the client did, and
    carries x-request-id and request-id headers.
  clients: [openai (Python), anthropic (Python), Codex]

# Errors, retries and time

- id: CC-8
  level: SHOULD
  evidence: code
  text: >-
    A refusal that is known before any output is an HTTP error with a JSON body, even if a stream
    was asked for, because only then do SDKs retry.
  clients: [openai (Python), openai (Node), anthropic (Python), anthropic (Node)]

- id: CC-9
  level: MUST
  evidence: spec
  text: >-
    An error body is an error object with a message, which is all that clients show of it.
  clients: [openai (Python), openai (Node), Vercel AI SDK]

- id: CC-9.1
  level: SHOULD
  evidence: spec
  text: >-
    An error has the rest of its API's shape. OpenAI: type, param and code, the last two text or
    null. Anthropic: type "error", and in the error object the type that belongs to the status.

- id: CC-10
  level: SHOULD
  evidence: code
  text: >-
    The status tells whether trying again can help: 408, 409, 429 and 5xx if it can, and another
    4xx if it cannot.
  clients: [openai (Python), openai (Node), anthropic (Python), anthropic (Node), Vercel AI SDK, Codex]

- id: CC-11
  level: SHOULD
  evidence: code
  text: >-
    A prompt that is too long is reported so that clients can compact: by the code
    context_length_exceeded, or on Messages by the words "prompt is too long". The status is 400,
    but streamed Responses reports it in response.failed.
  clients: [LangChain, Claude Code, Codex]

- id: CC-12
  level: MUST
  evidence: run
  text: >-
    A turn that fails after output has begun ends in an error event. The gateway neither closes in
    silence nor sends a normal ending.
  clients: [openai (Python), openai (Node), anthropic (Python), LangChain]

- id: CC-13
  level: SHOULD
  evidence: report
  text: >-
    A turn that ends with neither text nor a call is tried again or reported, and is not a
    success.

- id: CC-14
  level: SHOULD
  evidence: code
  text: >-
    While upstream is silent, headers and events still come often enough for clients, the least
    patient of which gives up after 90 seconds.
  clients: [openai (Python), openai (Node), anthropic (Python), anthropic (Node), LangChain, Codex, Claude Code]

- id: CC-15
  level: SHOULD
  evidence: run
  text: >-
    During a silence, or while a call is being collected, the stream opens and then carries
    keep-alives that clients count as events: an empty delta on Chat, a keepalive event on
    Responses and a ping on Messages. A comment is not enough.
  clients: [Codex, LangChain, openai (Node), Vercel AI SDK]

- id: CC-16
  level: SHOULD
  evidence: report
  text: >-
    When the client goes away, the upstream turn is stopped (v1) or its run cancelled (v3).
  clients: [Claude Code]
  touches: [/proxy/v0/chat/stop/, "/api/v3/chat/rooms/{room}/runs/{run}/commands", run_id]

# What the backend lacks

- id: CC-17
  level: POLICY
  evidence: ours
  text: >-
    Usage is estimated in whole numbers over everything sent and received. Input is never 0, the
    total is the sum, and streaming does not change it.
  clients: [Claude Code, Codex, Cline]

- id: CC-18
  level: POLICY
  evidence: ours
  text: >-
    The gateway enforces the output limit by its own estimate, cuts between characters and says
    that it cut. A limit that is too large is lowered, not refused.

- id: CC-19
  level: MUST
  evidence: spec
  text: >-
    Output ends before the first stop string, wherever the chunks break, and the string is left
    out.

- id: CC-19.1
  level: SHOULD
  evidence: report
  text: >-
    Stop strings apply to visible text alone. Text that was held back for a match that never came
    is delivered.

- id: CC-20
  level: SHOULD
  evidence: report
  text: >-
    An image, document or audio part reaches Tabbit, is refused with a 4xx, or leaves a visible
    placeholder. It never vanishes.
  touches: [/proxy/v0/cos/presigned-upload-url, references]

- id: CC-20.1
  level: POLICY
  evidence: ours
  text: >-
    A part that cannot be sent does not make a tool result fail, since the agent would resend it
    on every later turn.

- id: CC-21
  level: MUST
  evidence: report
  text: >-
    The text, the calls and the finish reason are the same wherever the chunks break, streamed or
    not.

- id: CC-22
  level: MUST
  evidence: report
  text: >-
    The markup of a call never reaches the client as text, and no text before it is lost. A marker
    inside a JSON string is data. With no tools on offer, nothing is parsed.
  clients: [Cline]

- id: CC-22.1
  level: SHOULD
  evidence: report
  text: >-
    A marker that the model quotes as code, or only mentions, is text.

- id: CC-22.2
  level: SHOULD
  evidence: report
  text: >-
    Text after a call is delivered. A gateway may drop it, since models often go on to make up the
    result.

- id: CC-23
  level: MUST
  evidence: code
  text: >-
    A call names an offered tool. Its arguments are one JSON object, {} when there are none, and
    every string is kept byte for byte.
  clients: [Cline, openai (Python), openai (Node), anthropic (Python), anthropic (Node)]

- id: CC-23.1
  level: SHOULD
  evidence: report
  text: >-
    A value of the wrong type is passed on or repaired. It does not make the call vanish.

- id: CC-24
  level: MUST
  evidence: run
  text: >-
    A call is sent only once it is whole. One that was cut short is never sent.
  clients: [LangChain]

- id: CC-25
  level: MUST
  evidence: spec
  text: >-
    Tool choice is enforced: none yields no call; required or a named tool yields such a call or
    an error; with parallel calls off there is at most one.
  clients: [Cline]

- id: CC-26
  level: MUST
  evidence: code
  text: >-
    When JSON output is asked for, the text is bare JSON that fits the schema, or the request
    fails.
  clients: [openai (Python), openai (Node), anthropic (Python), anthropic (Node), LangChain]

# The model list

- id: CC-64
  level: MUST
  evidence: spec
  text: >-
    GET /v1/models is an object "list" whose data entries have id, object "model", created and
    owned_by.
  clients: [Open WebUI]

- id: CC-64.1
  level: POLICY
  evidence: ours
  text: >-
    GET /v1/models/{id} gives that entry, even if the id holds a slash, or a 404.

- id: CC-65
  level: SHOULD
  evidence: code
  text: >-
    For Anthropic's clients each entry also has type "model", display_name, an RFC 3339 created_at
    and lifecycle, and the list has first_id, last_id and has_more set to false.
  clients: [anthropic (Python)]

- id: CC-66
  level: SHOULD
  evidence: spec
  text: >-
    The list is answered directly, with no redirect, whatever paging is asked for.
  clients: [Claude Code, Open WebUI]

- id: CC-66.1
  level: POLICY
  evidence: ours
  text: >-
    A configured alias lets a client use its built-in model name. Nothing else is substituted.
  clients: [Claude Code, Codex]

- id: CC-67
  level: POLICY
  evidence: ours
  text: >-
    Codex's catalogue request, with client_version in the query, gets the standard list.
  clients: [Codex]
