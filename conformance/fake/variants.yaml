# The flows that are derived from the files in cassettes/. docs/fake.md describes the recipes.
#
# A chat starts from the `plain` cassette of its protocol, and serves both unless its name starts
# with v1- or v3-. A file with a flow's name, in a folder of cassettes, takes that flow's place.

chats:
  # What the model says.
  thinking:
    title: Reasoning, then the answer
    source: github.com/Tin-fung/tabb2, github.com/Cvencent/client2api, github.com/misakano7545/tabbit2api-panel
    guessed: [thinking_finished]
    turns: [{thinking: [The user wants a count., " I will list the numbers in order."]}]
  tool-call:
    title: A tool call in the dsh-json dialect, then the answer to its result
    source: github.com/xianshengl487-star/dsh-connect-tabbit
    turns:
      - say: [<dsh_func, 'tion_call>{"name":"get_weather",', '"arguments":{"city":"Paris"}}</dsh_', function_call>]
      - say: [It is sunny, " in Paris."]
  native-call:
    title: A call to the client's tool comes as one of Tabbit's own, then the answer to its result
    source: github.com/Tin-fung/tabb2
    guessed: [tool_calls]
    turns:
      - {native_calls: true, say: [{name: get_weather, arguments: {city: Paris}}]}
      - say: [It is sunny, " in Paris."]
  empty:
    title: A turn that completes with no text
    turns: [{interrupt: {at: before-text, drop_text: true}}]

  # Uploads.
  v1-document:
    title: A document is uploaded in three steps, then referenced
    source: github.com/Tin-fung/tabb2, github.com/xianshengl487-star/dsh-connect-tabbit
    guessed: [download_url]
    upload:
      from: uploads
      exchanges: [1, 2, 3]
      reference: {type: document, title: notes.txt, content: "", metadata: {file_id: &file f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1}}
  v3-document:
    title: A document is uploaded in three steps, then referenced
    source: github.com/Tin-fung/tabb2, github.com/xianshengl487-star/dsh-connect-tabbit
    guessed: [download_url]
    upload:
      from: uploads
      exchanges: [1, 2, 3]
      reference: {id: *file, type: file, title: notes.txt, content: *file, metadata: {file_id: *file}}
  image:
    title: An image is uploaded in three steps, then referenced
    source: github.com/luseabook/tabbit-protocol-pool, github.com/xianshengl487-star/dsh-connect-tabbit
    upload:
      from: uploads
      exchanges: [4, 5, 3]
      reference: {type: image, title: dot.png, content: "https://bucket.example/get/f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1", metadata: {file_id: *file}}

  # Legal framing that simple parsers lose.
  unicode:
    title: Characters of two, three and four bytes, split between chunks
    turns: [{say: [你好, ",世界", " 🐇 é"], framing: [split-characters]}]
  crlf:
    title: Lines end in CRLF, and chunks end between CR and LF
    source: &sse github.com/whatwg/html, github.com/RongLiXu/tabbit-toy
    turns: [{framing: [crlf]}]
  no-space:
    title: No space follows the colon of a field
    source: *sse
    turns: [{framing: [no-space]}]
  multiline-data:
    title: The data of one event spans several lines
    source: *sse
    turns: [{framing: [multiline-data]}]
  v1-bom:
    title: The stream starts with a byte order mark
    source: *sse
    turns: [{framing: [bom]}]
  v1-unnamed-events:
    title: Text frames with no event line, which the web client reads as text
    source: *sse
    turns: [{framing: [unnamed-text]}]
  v1-comments:
    title: Comments, a retry field and an event that no client knows
    source: *sse
    guessed: [ttft]
    turns: [{framing: [comments], interrupt: {at: {percent: 60}, events: [{event: ttft, data: {elapsed_ms: 412}}]}}]
  v3-comments:
    title: Comments, a retry field and an event that no client knows
    source: *sse
    guessed: [presence_updated]
    turns: [{framing: [comments], interrupt: {at: {percent: 60}, events: [{event: presence_updated, data: {online: 1}}]}}]

  # Other events within a whole answer.
  unknown-event:
    title: An event of a new kind, which holds none of the answer
    guessed: [progress_updated]
    turns: [{interrupt: {events: [{event: progress_updated, run: own, data: {percent: 40}}]}}]
  hidden-text:
    title: Every third piece of text comes in an event of a new kind
    guessed: [text_patch]
    text_in: {event: text_patch, every: 3}
  other-model:
    title: Tabbit says that another model answers
    source: github.com/RongLiXu/tabbit-toy, github.com/trungking/tabbit-api
    guessed: [switch_model]
    turns: [{interrupt: {at: before-text, events: [{event: switch_model, run: own, data: {model_name: Example Lite}}]}}]
  v1-textless:
    title: A chunk that has no text
    source: github.com/Cvencent/client2api
    turns: [{interrupt: {events: [{event: $text}, {event: $text, data: {content: null}}]}}]
  v3-textless:
    title: A chunk that has no text
    source: github.com/Cvencent/client2api
    turns: [{interrupt: {events: [{event: $text, run: own, message: own, data: {chunk_type: message_chunk, chunk_payload: {}}}]}}]
  v3-content-chunks:
    title: Text arrives in event_message_chunk
    source: github.com/xianshengl487-star/dsh-connect-tabbit
    text_in: {event: event_message_chunk, with: [/payload/chunk_type=content], at: [/payload/chunk_payload/content]}
  v3-token-usage:
    title: The run reports token counts, which one source alone describes
    source: github.com/misakano7545/tabbit2api-panel
    guessed: [token_usage]
    set: {$closing: {/token_usage: {input_tokens: 11, output_tokens: 42}}}
  v3-other-run:
    title: Another run's events arrive in the same room
    source: github.com/xianshengl487-star/dsh-connect-tabbit, github.com/misakano7545/tabbit2api-panel
    turns:
      - interrupt:
          events:
            - {event: $text, run: &other eeeeeeee-0000-4000-8000-000000000001, message: ffffffff-0000-4000-8000-000000000001, text: INTRUDER, data: {chunk_type: message_chunk}}
            - {event: $closing, run: *other, data: {status: COMPLETED}}

  # Tabbit's own tools. On v1 the answer is then a second message.
  v1-vendor-tool:
    title: Tabbit's own search tool runs, then the answer follows
    source: &tools github.com/Tin-fung/tabb2, github.com/wbdxy/dsh-tabbit-brain
    guessed: [results]
    set: &second {$answer-end: {/message_id: &answer bbbbbbbb-0000-4000-8000-000000000002}}
    turns:
      - interrupt:
          at: before-text
          events:
            - {event: message_tool_call_delta, data: {index: 0, tool_call_id: call_01, type: function, tool_call_name: parallel_web_search}}
            - {event: $calls, data: {tool_calls: [{id: call_01, type: function, function: {name: parallel_web_search, arguments: '{"query": "counting"}'}}]}}
            - {event: $answer-end, message: own}
            - {event: tool_start, data: {tool_call_name: parallel_web_search, tool_call_id: call_01, tool_call_ids: [call_01]}}
            - {event: tool_finish, message: &result cccccccc-0000-4000-8000-000000000001, data: {tool_call_id: call_01, tool_call_name: parallel_web_search, results: [&found {title: Counting, url: "https://example.com/counting"}]}}
            - {event: $answer, message: *answer, data: {parent_id: *result}}
  v1-widget:
    title: The show_widget tool returns an SVG, then the answer follows
    source: *tools
    set: *second
    turns:
      - interrupt:
          at: before-text
          events:
            - {event: message_tool_call_delta, data: {index: 0, tool_call_id: call_01, type: function, tool_call_name: show_widget}}
            - {event: $calls, data: {tool_calls: [{id: call_01, type: function, function: {name: show_widget, arguments: "{}"}}]}}
            - {event: $answer-end, message: own}
            - {event: tool_start, data: {tool_call_name: show_widget, tool_call_id: call_01, tool_call_ids: [call_01]}}
            - {event: tool_finish, message: *result, data: {tool_call_id: call_01, tool_call_name: show_widget, results: [{title: Dot, widget_code: '<svg xmlns="http://www.w3.org/2000/svg"><circle r="4"/></svg>'}]}}
            - {event: $answer, message: *answer, data: {parent_id: *result}}
  v1-vendor-tool-only:
    title: Tabbit's own browser tool runs, and no answer follows
    source: *tools
    turns:
      - interrupt:
          at: before-text
          end: finished
          events:
            - {event: message_tool_call_delta, data: {index: 0, tool_call_id: call_01, type: function, tool_call_name: browser_task_tool}}
            - {event: $calls, data: {tool_calls: [{id: call_01, type: function, function: {name: browser_task_tool, arguments: '{"task": "count"}'}}]}}
            - {event: $answer-end, message: own}
            - {event: tool_start, data: {tool_call_name: browser_task_tool, tool_call_id: call_01, tool_call_ids: [call_01]}}
            - {event: tool_finish, message: *result, data: {tool_call_id: call_01, tool_call_name: browser_task_tool, results: []}}
            - {event: $closing}
            - {event: close}
  v3-vendor-tool:
    title: Tabbit's own search tool runs, then the answer follows
    source: github.com/xianshengl487-star/dsh-connect-tabbit, github.com/magpie-community/plugins
    guessed: [tool_call_name, tool_call_id, results]
    turns:
      - interrupt:
          at: before-text
          events:
            - {event: $calls, run: own, message: own, data: {chunk_type: tool_start, chunk_payload: {tool_call_name: parallel_web_search, tool_call_id: call_01}}}
            - {event: $calls, run: own, message: own, data: {chunk_type: tool_finish, chunk_payload: {tool_call_name: parallel_web_search, tool_call_id: call_01, results: [*found]}}}
  v3-vendor-tool-only:
    title: Tabbit's own browser tool runs, and no answer follows
    source: github.com/xianshengl487-star/dsh-connect-tabbit, github.com/magpie-community/plugins
    guessed: [tool_call_name, tool_call_id, results]
    turns:
      - interrupt:
          at: before-text
          drop_text: true
          events:
            - {event: $calls, run: own, message: own, data: {chunk_type: tool_start, chunk_payload: {tool_call_name: browser_task_tool, tool_call_id: call_01}}}
            - {event: $calls, run: own, message: own, data: {chunk_type: tool_finish, chunk_payload: {tool_call_name: browser_task_tool, tool_call_id: call_01, results: []}}}

  # No whole answer.
  cut:
    title: The body ends cleanly in the middle of the answer
    turns: [{interrupt: {end: finished}}]
  reset:
    title: The connection breaks in the middle of the answer
    turns: [{interrupt: {end: cut}}]
  stall:
    title: The answer stops and the stream stays open
    turns: [{interrupt: {end: open}}]
  cut-before-text:
    title: The body ends before any text
    turns: [{interrupt: {at: before-text, end: finished}}]
  v1-failed:
    title: The turn fails after some text
    source: github.com/Tin-fung/tabb2, github.com/RongLiXu/tabbit-toy
    guessed: [code]
    turns: [{interrupt: {end: finished, events: [{event: error, data: {code: 500, message: &unavailable AI service temporarily unavailable}}]}}]
  v3-failed:
    title: The turn fails after some text
    source: github.com/magpie-community/plugins, github.com/xianshengl487-star/dsh-connect-tabbit
    guessed: [error_message]
    turns: [{interrupt: {end: finished, events: [{event: run_failed, run: own, data: {status: FAILED, error_message: *unavailable}}]}}]
  v1-cancelled:
    title: The turn is stopped from elsewhere
    source: github.com/RongLiXu/tabbit-toy
    guessed: [cancel]
    turns: [{interrupt: {end: finished, events: [{event: cancel}]}}]
  v3-cancelled:
    title: The turn is stopped from elsewhere
    source: github.com/xianshengl487-star/dsh-connect-tabbit, github.com/Cvencent/client2api
    guessed: [run_cancelled]
    turns: [{interrupt: {end: finished, events: [{event: run_cancelled, run: own, data: {status: CANCELLED}}]}}]
  v1-risky:
    title: Moderation blocks the answer
    source: github.com/RongLiXu/tabbit-toy
    guessed: [risky]
    turns: [{interrupt: {at: {percent: 20}, end: finished, events: [{event: risky}]}}]
  v3-paused:
    title: The run pauses and never completes
    source: github.com/xianshengl487-star/dsh-connect-tabbit, github.com/Cvencent/client2api
    guessed: [run_paused]
    turns: [{interrupt: {end: finished, events: [{event: run_paused, run: own, data: {status: PAUSED}}]}}]

  # A refusal inside a 200 stream.
  error-492-event:
    title: The welcome refusal as an event
    source: github.com/Tin-fung/tabb2, github.com/luseabook/tabbit-protocol-pool, github.com/xianshengl487-star/dsh-connect-tabbit
    guessed: [error.action, error.states, error.details]
    turns: [{interrupt: {at: start, end: finished, events: [{event: error, data: {code: 492, message: Welcome to Tabbit Browser! Download it to keep chatting.}}]}}]
  v1-error-409-event:
    title: A busy session, as an event
    source: github.com/2436136932/tabbit2api
    turns: [{interrupt: {at: start, end: finished, events: [{event: error, data: {code: 409, message: This session already has an active run}}]}}]
  v1-error-429-event:
    title: A plain rate limit, as an event
    source: github.com/RongLiXu/tabbit-toy
    turns: [{interrupt: {at: start, end: finished, events: [{event: error, data: {code: 429, message: Too many requests}}]}}]
  v1-error-493-event:
    title: An old browser version, as an event
    source: github.com/Tin-fung/tabb2
    turns: [{interrupt: {at: start, end: finished, events: [{event: error, data: {code: 493, message: Your browser version is outdated. Please update it., action: update_version}}]}}]
  v1-error-premium-event:
    title: A premium model, as an event
    source: github.com/luseabook/tabbit-protocol-pool
    turns: [{interrupt: {at: start, end: finished, events: [{event: error, data: {code: 492, message: Model Example-2.5 Pro is available to premium users only.}}]}}]

  # A refusal that a retry mends.
  error-409-once:
    title: Busy once, then an answer
    source: github.com/2436136932/tabbit2api
    turns: [{tape: error-409}, {}]
  error-499-once:
    title: A stale signing key once, then an answer
    source: github.com/RongLiXu/tabbit-toy, github.com/trungking/tabbit-api
    guessed: [message, code]
    turns: [{tape: error-499}, {}]
  busy-after:
    title: An answer, a 409 just after it, then another answer
    source: github.com/2436136932/tabbit2api
    turns: [{}, {tape: error-409}, {}]

  # A v3 run that outlives a connection.
  v3-resume:
    title: The connection breaks, and a join by cursor gets the rest
    source: &resume github.com/xianshengl487-star/dsh-connect-tabbit, github.com/Cvencent/client2api
    turns: [{interrupt: {end: cut, rejoin: rest}}]
  v3-resume-repeat:
    title: A join by cursor repeats events that were already sent
    source: *resume
    turns: [{interrupt: {end: cut, rejoin: repeat}}]
  v3-early-reset:
    title: A room reset comes before the run completes
    source: *resume
    turns: [{interrupt: {end: finished, rejoin: rest, events: [{event: room_reset_required, data: {reason: terminal_snapshot_available, status: RUNNING}}]}}]
  v3-channel-refresh:
    title: The server asks for a new join from a cursor
    source: github.com/xianshengl487-star/dsh-connect-tabbit
    turns: [{interrupt: {end: finished, rejoin: rest, events: [{event: channel_refresh_required, data: {last_event_id: $cursor}}]}}]
  v3-late-join:
    title: A late join gets a snapshot in place of the events that it missed
    source: github.com/misakano7545/tabbit2api-panel, github.com/magpie-community/plugins
    turns: [{races_join: true, interrupt: {end: cut, rejoin: snapshot}}]
  v3-lost-submit:
    title: The run starts, but the reply to its submit is lost
    source: github.com/xianshengl487-star/dsh-connect-tabbit
    lose_reply: true

replies:
  error-492-zh:
    title: The welcome refusal in Chinese
    from: error-492
    set: {/message: "欢迎使用 Tabbit 浏览器,请下载后继续对话。"}
  sign-key-rotated:
    title: The signing key after a change
    from: sign-key
    body: xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx2
  sign-key-empty:
    title: An empty reply, for which the web client has a built-in key
    from: sign-key
    body: ""
  usage-zero:
    title: None of the quota is used
    from: usage
    set: {$usage.used: "0.00%"}
  usage-spent:
    title: All of the quota is used
    from: usage
    set: {$usage.used: "100.00%"}
  check-in-closed:
    title: The activity is closed
    from: check-in
    set: {/results/0/activity_open: false}
  panel-used:
    title: A session that already holds messages
    guessed: [message_id, role, content]
    from: panel-session
    route: panel-data
    set:
      $panel-data.history:
        - {message_id: aaaaaaaa-0000-4000-8000-000000000001, role: user, content: An earlier question}
        - {message_id: bbbbbbbb-0000-4000-8000-000000000001, role: assistant, content: An earlier answer}
  legacy-chat-new:
    title: Creating a session as it worked until June 2026
    source: github.com/hoinata/tabbit2api
    from: legacy-session-new
    url: https://web.tabbit.ai/chat/new?_rsc=1a2b3
    body: |
      0:{"b":"build"}
      2:E{"digest":"NEXT_REDIRECT;replace;/chat/11111111-1111-4111-8111-111111111111;307;"}
  redirect-same-origin:
    title: A redirect to the same path
    from: legacy-warm-up
  redirect-other-session:
    title: A redirect into another session
    guessed: [location]
    from: legacy-warm-up
    headers: {location: /session/99999999-0000-4000-8000-000000000001}
  redirect-elsewhere:
    title: A redirect to another origin
    guessed: [location]
    from: legacy-warm-up
    headers: {location: "https://elsewhere.example/session/11111111-1111-4111-8111-111111111111"}
