# What real models write, and what real agents send. A gateway may answer most of these in more than
# one way, so none is a MUST.

# What the model writes

- id: AG-1
  level: SHOULD
  evidence: report
  text: >-
    A reply that ends in a call to an offered tool, in any model's syntax or as bare JSON, is not a
    final answer. The call is delivered, at once or after a repair, or the request fails.

- id: AG-1.1
  level: POLICY
  evidence: ours
  text: >-
    A call that has one reading is delivered at no cost of a turn, whatever its syntax, its escapes
    or the letter case of its name.

- id: AG-1.2
  level: POLICY
  evidence: ours
  text: >-
    Prose that quotes or explains a call, in any syntax, stays prose.

- id: AG-2
  level: SHOULD
  evidence: observed
  text: >-
    A call to an offered tool that arrives as one of Tabbit's tool events is delivered, or the
    request fails.
  touches: [message_tool_calls]

- id: AG-3
  level: SHOULD
  evidence: report
  text: >-
    A think block at the start of the text is reasoning. It is not in the answer, and a call inside
    it is not run.

- id: AG-4
  level: SHOULD
  evidence: report
  text: >-
    A call is not delivered with an argument lost, misplaced or garbled. It is mended or asked for
    again, or the request fails.

- id: AG-4.1
  level: POLICY
  evidence: report
  text: >-
    Arguments are held to the tool's schema: a value of the wrong type is mended where it has one
    reading, and otherwise asked for again.

- id: AG-5
  level: POLICY
  evidence: report
  text: >-
    An answer ends where the model starts to write another role's turn, under the prompt's label.

- id: AG-6
  level: POLICY
  evidence: ours
  text: >-
    Only a first-person statement of a next step is continued, and a follow-up that brings no call
    adds nothing to the answer.

- id: AG-7
  level: POLICY
  evidence: ours
  text: >-
    Checking a value against its schema has a bounded cost, and a recursive schema is within it.

# What the model is shown

- id: AG-8
  level: POLICY
  evidence: ours
  text: >-
    Text in a message or a tool result cannot pass for a role's label.

- id: AG-9
  level: POLICY
  evidence: ours
  text: >-
    When a prompt moves to an attachment, `content` keeps the task, the project's rules, the tools'
    argument names and the last three steps.

# What the client sends

- id: AG-10
  level: SHOULD
  evidence: report
  text: >-
    An item, part or tool that bears on the answer reaches the model, or the request is refused. It
    is never dropped in silence.

- id: AG-11
  level: SHOULD
  evidence: report
  text: >-
    Codex's `agent_message` items, and its tool outputs without a `call_id`, reach the model.
  clients: [Codex]

- id: AG-12
  level: SHOULD
  evidence: report
  text: >-
    A request for a compaction gets a compaction item or an error, and never an ordinary answer.
  clients: [Codex]

- id: AG-12.1
  level: POLICY
  evidence: ours
  text: >-
    A compaction is served, and its item stands for the summary in later requests.

- id: AG-13
  level: POLICY
  evidence: ours
  text: >-
    The tools that Anthropic and OpenAI define and the client runs are offered, can be chosen, and
    are called in their own form. Requiring a hosted tool is refused for that reason.

- id: AG-14
  level: POLICY
  evidence: report
  text: >-
    Chat Completions takes Cursor's requests, which mix in the shapes of the other two APIs.
  clients: [Cursor]

- id: AG-15
  level: POLICY
  evidence: report
  text: >-
    On Chat Completions, a last assistant message that is marked as a prefill is continued.

- id: AG-16
  level: SHOULD
  evidence: report
  text: >-
    Reasoning that the client has turned off does not use up its output limit.

- id: AG-17
  level: SHOULD
  evidence: spec
  text: >-
    Messages takes search results, documents made of content blocks and a result's `status`, and
    leaves out thinking whose `display` is `omitted`.

- id: AG-18
  level: SHOULD
  evidence: spec
  text: >-
    A response has every field that Open Responses requires, and a lost `previous_response_id` has
    the code `previous_response_not_found`.

- id: AG-19
  level: POLICY
  evidence: ours
  text: >-
    The lesser routes of Responses are served, or refused for the true reason.

- id: AG-20
  level: POLICY
  evidence: report
  text: >-
    Browser clients on loopback and in apps may call the gateway, and other origins may not. A
    preflight needs no key; the request does.
  clients: [Obsidian Copilot]

- id: AG-21
  level: POLICY
  evidence: report
  text: >-
    A compressed body is read, and an unknown encoding is refused by name.
  clients: [Codex]
