# What lets an agent work through a gateway all day.

- id: GW-1
  level: MUST
  evidence: spec
  text: >-
    A request with a missing or wrong key is refused with a 4xx and causes no upstream turn. That
    holds for the model list too, as it does at OpenAI and Anthropic.

- id: GW-1.1
  level: MUST
  evidence: spec
  text: >-
    The client's key is never sent on to Tabbit. Whoever holds a bearer token can use it, so RFC
    6750 forbids passing one to a party that it is not meant for.

- id: GW-1.2
  level: SHOULD
  evidence: spec
  text: >-
    The status for a missing or wrong key is 401, which SDKs report as a fault of the key.

- id: GW-2
  level: MUST
  evidence: spec
  text: >-
    A request that is malformed gets a 4xx and causes no upstream turn.

- id: GW-3
  level: MUST
  evidence: report
  text: >-
    Requests that are served side by side each get their own answer.

- id: GW-4
  level: POLICY
  evidence: ours
  text: >-
    GET /health answers without a key.

# The tool bridge

- id: GW-5
  level: SHOULD
  evidence: report
  text: >-
    A call with a slip that has one reading (a raw newline, a trailing comma, a foreign closing
    tag) is delivered as it was meant, or the request fails.

- id: GW-5.1
  level: POLICY
  evidence: ours
  text: >-
    Such a slip is mended in place, at no cost of a turn.

- id: GW-6
  level: POLICY
  evidence: ours
  text: >-
    For a cut call, an unknown tool, a missing required argument or an ignored tool choice, the
    model is asked once more in the same session. A second failure is an error that clients do not
    retry.

- id: GW-7
  level: POLICY
  evidence: ours
  text: >-
    With tools on offer, a reply that only announces its next step is continued, at most twice. A
    final answer or a question to the user is not.

- id: GW-8
  level: POLICY
  evidence: ours
  text: >-
    One client request spends at most four upstream turns.

- id: GW-9
  level: POLICY
  evidence: ours
  text: >-
    Reasoning from earlier turns is left out of the prompt.

- id: GW-10
  level: POLICY
  evidence: ours
  text: >-
    A request without tools is told nothing of the call syntax, even if its history holds calls.

# Long work

- id: GW-11
  level: POLICY
  evidence: ours
  text: >-
    95 tools and 300,000 characters of history are served whole, and so is ten times that.

- id: GW-12
  level: SHOULD
  evidence: report
  text: >-
    A turn is given up after a silence, never for its total length. 190 seconds without a chunk
    are survived.

- id: GW-13
  level: POLICY
  evidence: ours
  text: >-
    Upstream turns at once are limited. Further requests wait in a bounded queue, and past it get
    an error that clients retry.

- id: GW-14
  level: POLICY
  evidence: ours
  text: >-
    A clean shutdown cancels upstream work, and each request leaves one log line with no prompt or
    secret.
  no_case: >-
    Signals and logs are outside the HTTP interface, and differ between gateways.

# Bound conversations

- id: GW-15
  level: POLICY
  evidence: ours
  text: >-
    X-Brain-Conversation-Id binds requests to one session, which is created, verified to be empty
    and kept across restarts. A bound turn still carries all of its history.
  touches: [/panel/session, "/panel/{id}/data", messages]

- id: GW-16
  level: POLICY
  evidence: ours
  text: >-
    The turns of one conversation queue, while other conversations go on. A 409 just after a turn
    is retried.

- id: GW-17
  level: POLICY
  evidence: ours
  text: >-
    A binding that the gateway did not itself create and verify gets 409, with the way to recover.
  no_case: >-
    Such a binding can only be imported by a command. The tests of `tabtape bindings` cover it.

# Tabbit's extras

- id: GW-18
  level: POLICY
  evidence: ours
  text: >-
    agent_mode and task_name are forwarded, and are off unless asked for.
  touches: [agent_mode, task_name]

- id: GW-19
  level: POLICY
  evidence: ours
  text: >-
    A widget is saved under a name of the gateway's choosing, and the answer says where.
  touches: [tool_finish, results, widget_code]

- id: GW-20
  level: SHOULD
  evidence: ours
  text: >-
    An image URL is fetched only from a public address.
