# The pieces from which models build a tool call. The reader knows only these roles, and takes the
# pieces in any order that makes sense, so a new syntax is a new word here.
#
# A tag is looked up in lower case, without its bars, its `DSML` or `vendor:` prefix and any `_begin`
# or `_end`, and with `_` for `▁`. So `<｜tool▁calls▁begin｜>` and `</minimax:tool_calls>` are both
# `tool_calls`. A tag with bars that is not listed is one of a model's special tokens, and is passed over.
# Such a token marks a call only if the call names a tool that is on offer.

tags:
  # These open a call, or a group of calls. The tool's name is an attribute, or comes next.
  call:
    - dsh_function_call # ours
    - tool_call # Qwen, GLM, MiniMax, Gemma, DeepSeek V3, Kimi
    - tool_calls # DeepSeek, MiniMax M1
    - tool_calls_section # Kimi
    - calls # DeepSeek's web chat
    - function_calls # DeepSeek V3.2, Claude
    - function_call
    - functioncall # Doubao
    - function # Qwen Coder, MiMo, Llama
    - invoke # DeepSeek, MiniMax M2, Claude
    - toolcall
    - tool_use
    - tool_code
    - tool
    - longcat_tool_call
    - python_tag # Llama
  # These hold the tool's name.
  name: [name, tool_name, function_name]
  # These come between the name and the arguments.
  arguments: [arguments, parameters, args, params, tool_sep, tool_call_argument, dsh_arguments]
  # These hold one argument, whose name is an attribute.
  parameter: [parameter, param, argument, arg, dsh_string]
  # These hold one argument's name, and then its value.
  key: [arg_key]
  value: [arg_value]

# Plain text that does the work of a `call` tag, and of an `arguments` tag. Letter case is ignored.
call_labels:
  - "[TOOL_CALLS]" # Mistral
  - "[TOOL_CALL]"
  - "[/TOOL_CALL]"
  - "<|channel|>commentary to=" # gpt-oss
  - "<|channel|>analysis to="
  - "<|start|>assistant to="
  - "✿FUNCTION✿:" # Qwen-Agent
  - "Action:" # ReAct
  - "Tool call:"
  - "Function call:"
  - "Calling tool:"
  - "Tool:"
  - "调用工具："
  - "工具调用："
argument_labels: ["[ARGS]", "✿ARGS✿:", "Action Input:", "Arguments:", "Parameters:", "Input:", "参数："]

# Words between the pieces that say nothing.
fillers: [function, json, assistant, commentary, analysis]
# What may stand before a tool's name.
name_prefixes: ["to=", "call:", "functions.", "function.", "tools.", "default_api.", "default_api:"]

# The keys of a call that is written as a JSON object.
keys:
  name: [name, tool, tool_name, function, function_name, action, recipient_name]
  arguments: [arguments, parameters, args, params, input, tool_input, tool_args, action_input]
  # These hold a call, or a list of them.
  wrapper: [function, function_call, tool_call, tool_calls, tool_uses]
  # These are about the call, and are not its arguments.
  ignored: [id, call_id, type, index]

# A call may stand in a code fence with one of these languages, or with none.
fence_languages: [json, jsonc, json5, xml, html, text, plaintext, tool, tool_call, tool_calls, tool_code]

# What opens and closes reasoning that is written at the start of the answer.
thinking:
  - { open: "<think>", close: "</think>" }
  - { open: "<thinking>", close: "</thinking>" }
  - { open: "<mm:think>", close: "</mm:think>" }
  - { open: "<seed:think>", close: "</seed:think>" }
  - { open: "◁think▷", close: "◁/think▷" }

# Besides the prompt's own labels, a line that is one of these opens another role's turn.
turns: ["[System]", "<|im_start|>user", "<|im_start|>system", "<|user|>", "<|observation|>", "<｜User｜>"]
# After a call, a line that starts with one of these is a made-up result.
results:
  - "<tool_response>"
  - "<tool_result"
  - "<tool_output"
  - "<function_results>"
  - "<|tool_response>"
  - "<｜tool▁output"
  - "<｜DSML｜function_results"
  - "Observation:"
  - "✿RESULT✿"
