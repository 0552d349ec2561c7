# What `tabtape capture` keeps of the traffic. Every other value becomes filler of the same type.
#
# A place is ROUTE.request or ROUTE.reply, with a route's name from the fake's wire.yaml, or `any`.
# A field is a path from the root of a body or of an event's data, without the indexes of lists.
# An id needs no line: equal values get equal filler, and different ones different filler.

headers:
  request: [accept, origin, referer, user-agent, x-req-ctx]
  reply: [retry-after]

parameters: [a, scene, scene_codes]

# Kept as they are.
values:
  any.reply: [success]
  catalogue.reply:
    [status, models.display_name, models.model_access_type, models.display_multiplier,
     models.hidden, models.supports_images, models.supports_tools, models.support_thinking,
     models.use_thinking]
  usage.reply: [member_level]
  check-in-status.reply: [results.scene_code]
  presign.request:
    [file_category, original_filename, content_type, file_size, need_download_url,
     download_expires_in]
  completion.request:
    [content, metadatas.html_content, selected_model, task_name, agent_mode, references.type,
     references.title, entity.key, entity.extras.type]
  completion.reply: [input_tokens, output_tokens]
  join.request: [surface]
  join.reply:
    [event_type, payload.chunk_type, payload.status, payload.model_name, payload.messages.role,
     payload.runs.status, payload.token_usage.input_tokens, payload.token_usage.output_tokens]
  submit.request:
    [agent_plan_mode_enabled, input_payload.content, input_payload.metadatas.html_content,
     input_payload.selected_model, input_payload.task_name, input_payload.agent_mode,
     input_payload.is_mobile, input_payload.references.type, input_payload.references.title]
  submit.reply: [status]
  cancel.request: [command_type, payload.reason]

# Kept if they are whole numbers below 1,000, on any route.
codes: [code, error_code, detail.code, detail.details.code, payload.code, payload.error.code]

# Their form is kept, with 0 for each digit.
figures:
  usage.reply: [usage_percentage, remaining_reset_hours, current_cycle_start, current_cycle_end]

# Sentences, as is every string in a refusal. Their spaces and punctuation are kept, with the count
# from 1 to 30 and the phrases below. Every other character becomes x.
sentences:
  completion.reply:
    [content, reasoning_content, message, tool_calls.function.name, tool_calls.function.arguments]
  join.reply:
    [payload.delta, payload.chunk_payload.content, payload.chunk_payload.reasoning_content,
     payload.messages.content, payload.messages.reasoning_content, payload.message,
     payload.error.message, payload.chunk_payload.message,
     payload.chunk_payload.tool_calls.function.name,
     payload.chunk_payload.tool_calls.function.arguments]

phrases:
  # The answers that the flows ask for.
  [marzipan, red, dsh_function_call, name, arguments, get_weather, city, Paris,
   It is sunny in Paris, sunny,
  # The words by which the client tells one refusal from another.
   Welcome to Tabbit, 欢迎使用, premium, 会员]
