# tabtape's own gateway: one more target, which declares everything.
name: tabtape
command: [tabtape, serve, --listen, "127.0.0.1:0", --upstream, "{upstream}", --protocol, "{protocol}"]
env:
  TABBIT_COOKIE: "{cookie}"
  TABBIT_API_KEY: "{api_key}"
  TABTAPE_HOME: "{scratch}"
  TABTAPE_MAX_TURNS: 256
  # Cases share one gateway, and the refusals that some ask for would hold up the others.
  TABTAPE_HOLD_MS: 0
apis: [chat, responses, messages]
protocols: [v3, v1]
tool_dialect: dsh-json
features:
  - custom_tools
  - reasoning
  - images
  - documents
  - long_prompts
  - stop
  - max_tokens
  - json_output
  - usage
  - resume
  - store
  - count_tokens
  - conversations
  - agent_mode
  - widgets
settings:
  keepalive_ms: TABTAPE_KEEPALIVE_MS
  silence_ms: TABTAPE_SILENCE_MS
  max_turns: TABTAPE_MAX_TURNS
  max_waiting: TABTAPE_MAX_WAITING
  max_prompt_tokens: TABTAPE_MAX_PROMPT_TOKENS
  model_aliases: TABTAPE_MODEL_ALIASES
  sign_key: TABBIT_SIGN_KEY
  default_sign_key: TABBIT_DEFAULT_SIGN_KEY
policies:
  # Right after a call, an answer that ends within a closing tag loses that part of the tag.
  - { in: after_calls, matches: '^\s*</[^<>\n]*$' }
parallel: true
pedantic: true
grace_seconds: 10
