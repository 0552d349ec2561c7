# The cases on which others build, the most basic first.
#
# When a case fails, its prerequisites are run in the same variation. If one of them shows every
# symptom of that failure, the case is skipped as blocked by it. A prerequisite is itself blocked
# only by one above it, or by one that broke a rule of an API's grammar.
#
# `of` narrows which cases build on it: those that need a feature, play a `tape:NAME`, have the
# model write `calls`, or send a `history` of more than one message.

- case: stream/plain
- case: stream/first-delta
- { case: stream/flushed, of: [streaming_fake] }
- { case: prompt/history, of: [history] }
- { case: prompt/long-message, of: [long_prompts] }

- { case: stream/cut, of: ["tape:cut*"] }
- { case: stream/failed, of: ["tape:failed"] }
- { case: errors/492-event, of: ["tape:error-*-event"] }
- { case: errors/500, of: ["tape:error-*"] }
- { case: stream/thinking-apart, of: ["tape:thinking"] }
- { case: stream/vendor-tool, of: ["tape:vendor-tool*"] }

- { case: tools/call, of: [calls, tagged_calls] }
- { case: media/image, of: [images] }
- { case: limits/stop, of: [stop] }
- { case: limits/max-tokens, of: [max_tokens] }
- { case: resume/cursor, of: [resume] }
- { case: responses/previous, of: [store] }
- { case: sessions/bound, of: [conversations] }

- case: sessions/issued
- case: chat/body
- case: chat/order
- case: responses/body
- case: responses/order
- case: messages/body
- case: messages/order
