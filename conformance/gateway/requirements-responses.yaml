# Responses: POST /v1/responses.

- id: CC-40
  level: MUST
  evidence: spec
  text: >-
    input is a string or a list of items, and instructions reach the prompt. The further fields
    that Codex sends are accepted.
  clients: [Codex, Vercel AI SDK]

- id: CC-41
  level: MUST
  evidence: spec
  text: >-
    A message item may lack type, id and status, and holds a string or text parts. Function and
    custom calls, and their outputs as strings or parts, reach the prompt.
  clients: [Codex, Vercel AI SDK]

- id: CC-41.1
  level: SHOULD
  evidence: report
  text: >-
    Tools in an additional_tools item are offered like any other. Reasoning items are passed
    over.
  clients: [Codex]

- id: CC-42
  level: MUST
  evidence: spec
  text: >-
    A function tool, and a tool_choice that names one, is flat: name is not nested under function.
  clients: [Codex, Vercel AI SDK]

- id: CC-42.1
  level: SHOULD
  evidence: report
  text: >-
    A hosted tool, such as web_search, is left out without an error.
  clients: [Codex]

- id: CC-43
  level: MUST
  evidence: report
  text: >-
    A custom tool is called with a custom_tool_call that holds raw input. A member of a namespace
    is called with name and namespace as separate fields.
  clients: [Codex]

- id: CC-43.1
  level: SHOULD
  evidence: run
  text: >-
    A tool_search that the client executes is offered to the model, and called with a
    tool_search_call. The tools in its tool_search_output can be called from then on.
  clients: [Codex]

- id: CC-44
  level: MUST
  evidence: spec
  text: >-
    A response object has id, object, created_at, status, model and output. A message item has id,
    role and output_text parts with annotations.
  clients: [Vercel AI SDK]

- id: CC-44.1
  level: SHOULD
  evidence: spec
  text: >-
    A response has the rest of its documented fields, null or at their defaults where unset. A
    message item has status, and its parts have logprobs.

- id: CC-45
  level: MUST
  evidence: run
  text: >-
    A stream starts with response.created. Each item and each part is added, filled and done, in
    that order. One terminal event ends it.
  clients: [openai (Python), openai (Node), Vercel AI SDK]

- id: CC-46
  level: MUST
  evidence: spec
  text: >-
    Events name their item by a constant id and by an output_index that counts from 0. Text events
    have content_index.
  clients: [openai (Python)]

- id: CC-46.1
  level: SHOULD
  evidence: spec
  text: >-
    response.in_progress follows response.created, the event line repeats the type, sequence_number
    rises by one, text events have logprobs, and the last event repeats each item exactly.

- id: CC-47
  level: MUST
  evidence: spec
  text: >-
    A call item is added with id, call_id, name and empty arguments, filled by deltas, closed by a
    done event with the whole arguments, and done with a status. A custom call does the same with
    its input.
  clients: [Vercel AI SDK]

- id: CC-48
  level: MUST
  evidence: code
  text: >-
    response.output_item.done holds the whole item, and comes before the next item is added.
  clients: [Codex]

- id: CC-49
  level: MUST
  evidence: run
  text: >-
    response.completed ends a successful stream and repeats the whole output. At the output limit
    the end is response.incomplete with the reason max_output_tokens. No limit applies unless one
    was asked for.
  clients: [openai (Python), openai (Node), Codex]

- id: CC-50
  level: MUST
  evidence: code
  text: >-
    Usage, if given, has input, output and total tokens. A details object, if given, has its cached
    or reasoning count.
  clients: [Codex]

- id: CC-50.1
  level: SHOULD
  evidence: spec
  text: >-
    A finished response has usage, with cached, cache-write and reasoning counts in its two details
    objects.

- id: CC-51
  level: MUST
  evidence: run
  text: >-
    A failed stream sends an error event with a nested error that has a message, and then
    response.failed with the error's code and message.
  clients: [openai (Python), openai (Node), Codex]

- id: CC-51.1
  level: SHOULD
  evidence: spec
  text: >-
    The error event has code, message and param, both at the top and in its nested error.

- id: CC-52
  level: MUST
  evidence: spec
  text: >-
    previous_response_id puts that response's input and output, but not its instructions, before
    the new input. An id that is unknown or was not stored is a 4xx.
  clients: [Vercel AI SDK, LangChain]

- id: CC-52.1
  level: POLICY
  evidence: ours
  text: >-
    A stored response can be fetched and deleted by its id. background and conversation are
    refused.

- id: CC-53
  level: MUST
  evidence: code
  text: >-
    An item_reference is replaced by the stored item, or the request gets a 4xx.
  clients: [Vercel AI SDK]
