# The rules that are always on. A user's file has the same keys, and adds to these.
# Names ignore letter case, `-` and `_`. `*` is any text, and `a.b` is the field b inside a.
# Of the lists of names, the first that has a name decides, but `harmless` spares no exact name.

# Credentials that people choose, and that therefore need not look generated.
passwords:
  ["*password", "*passwd", "*passphrase", "*passcode", "*pwd", "*_pass", "*_pw",
   "*password_confirmation", "*password_prod", "*password_production", "*recovery_code",
   "*access_code", 密码, 口令]

credentials:
  ["*authorization", "*cookie", "*secret", "*jwt", "*api_key", "*access_key", "*access_key_id",
   "*secret_key", "*private_key", "*subscription_key", "*sign_key", "*signing_key", "*auth_key",
   "*access_token", "*refresh_token", "*id_token", "*auth_token", "*api_token", "*bearer_token",
   "*session_token", "*security_token", "*private_token", "*csrf_token", "*xsrf_token",
   authenticity_token, csrfmiddlewaretoken, secret_string, secret_binary, code_verifier,
   device_code, client_assertion, saml_response, x-auth, x-session-id, mcp-session-id, "*mnemonic",
   "*seed_phrase", q-ak]

# In a URL or a request, these are made anew each time. A URL with one is presigned.
signatures: [sig, sign, "*signature", x-nonce, oauth_nonce]

# What says who the account's holder is, wherever it is outside content.
identities:
  ["*email", "*email_address", "*phone", "*phone_number", mobile, mobile_number, "*device_id",
   "*device_id_hash", machine_id, user_info.id, user_info.*name]

# The same, but only near the top of a body and in no list, since a list is about other people.
profile:
  [user_id, current_user_id, external_user_id, "*account_id", uid, open_id, union_id, user_name,
   nickname, real_name, first_name, last_name, given_name, family_name, account.id, account.*name,
   profile.*name, user.*name]

# Fields in which every text is the holder's own.
private: [user_info]

# Names that only look like those under `suspects` and `credential_headers`.
harmless:
  [access-control-*, "*page_token", "*next_token", "*pagination_token", "*continuation_token",
   "*prev_token", "*previous_token", "*skip_token", "*delta_token", "*scroll_token", "*start_token",
   "*sync_token", "*resume_token", "*cursor*", "*idempotency*", client_request_token, "*public*",
   "*publishable*", "*site_key", "*captchakey", "*cache_key", "*partition_key", "*routing_key",
   "*row_key", "*sort_key", "*object_key", "*s3_key", "*surrogate_key", "*variant_key",
   sec-websocket-key, "*_id", "*_ids", "*_uuid", "*_url", "*_uri", "*_arn", "*_name", "*_type",
   "*_path", "*_file", "*_ref", "*_sha", "*_sha256", "*_address", "*_contract", "*_endpoint",
   "*_version", "*tokenizer*", "*tokens"]

# Credentials if their value looks generated.
suspects:
  ["*token*", "*secret*", "*password*", "*credential*", "*creds", "*api_key*", "*auth", "*bearer",
   "*app_key", "*application_key", "*account_key", "*admin_key", "*client_key", "*client_key_data",
   "*consumer_key", "*deploy_key", "*developer_key", "*encryption_key", "*hmac_key", "*license_key",
   "*master_key", "*service_key", "*service_role_key", "*session_key", "*shared_key",
   "*storage_key", "*webhook_key", "*write_key", "*priv_key", "*_pat", "*_psk", "*jwt*", "*csrf*",
   "*xsrf*", "*assertion", "*recovery_codes", "*backup_codes", secret_id, 密钥, 令牌]

# The same, but only in a URL or a form.
parameters: [key, code, ticket, sid, session, appid, phpsessid, jsessionid]

# The same, but only if code or configuration assigns them, or their value is as long as a key.
key_names: ["*key"]

# Request headers that are credentials whatever their value.
credential_headers:
  ["*token", "*key", "*auth", "*authentication", "*credential", "*credentials", "*session", "*jwt*",
   "*csrf*", "*xsrf*", "*assertion"]

# Any other `x-` header of a request is one too if its value looks generated, but for these.
plain_headers:
  ["*trace*", "*span*", "*req*", "*correlation*", "*nonce*", "*time*", "*sha*", "*md5*", "*hash*",
   "*digest*", "*checksum*", "*etag*", "*fingerprint*", "*context*", "*data", "*state*", "*id"]

personal_headers:
  ["*user_id", "*organization", "*organization_id", "*org_id", "*project_id", "*tenant_id",
   "*workspace_id", openai-project, x-goog-user-project, x-project, x-chrome-id-consistency-request]

# The times in a presigned URL. They are no secret, but a client that signs has new ones.
signing_times:
  [x-amz-date, x-goog-date, x-oss-date, expires, q-sign-time, q-key-time, st, se, oauth_timestamp,
   timestamp]

# The parts of a body that hold prompts, answers and tool calls. `input` and `output` do too, when
# they are lists.
content:
  [messages, choices, candidates, contents, content, content_block, parts, delta, item, arguments,
   tools, tool_calls, tool_config, functions, logprobs, response_format, schema, example, examples]

tools: [memory_search]

secret_replies: [/chat/sign-key]

private_replies: [/newtab]

# The shapes of vendors' keys. The prefixes and lengths are facts from the rules of gitleaks
# (github.com/gitleaks/gitleaks) and from vendors' documentation. A match counts if it starts a
# word and looks generated.
keys:
  # Language models
  - '(?:sk|xai|pplx|nvapi|tvly|r8|gsk|hf|api_org|csk|fw|jina|pcsk|lsv2_(?:pt|sk)|tgp_v1)[-_][\w-]{20,}|fc-[0-9a-f]{32}'
  # Clouds
  - '(?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{16}|(?:AKID|LTAI)[0-9A-Za-z]{16,}|ABSK[\w+/]{100,}=*'
  - 'AIza[\w-]{30,}|ya29\.[\w.-]{20,}[\w-]|GOCSPX-[\w-]{20,}|1//0[\w-]{30,}|[\w~.]{3}\dQ~[\w~.-]{30,}[\w~-]'
  - '(?:do[opr]_v1|fo1|fm[12][ar]?|sbp|sb_secret|pscale_(?:tkn|pw|oauth)|nfp|rnd|dckr_pat)_[\w-]{20,}'
  - '(?:HRKU|pul|tskey|tk-us)-[\w-]{30,}|dapi[0-9a-f]{32}|hv[sbr]\.[\w-]{24,}|\w{14}\.atlasv1\.[\w=-]{60,}'
  # Code and packages
  - 'gh[pousr]_\w{30,}|github_pat_\w{40,}|gl(?:pat|ptt|rt|dt|ft|cbt|oas|agent|imt|soat|ffct)-[\w-]{20,}'
  - '(?:npm|rubygems|CLOJARS|sgp|sntry[su]|glsa|glc|pnu|rdme|ops|sq[apu]|bkua)_[\w+/]{30,}=*|pypi-Ag[\w-]{40,}'
  - '(?:AKCp|ATATT|ATBB)[\w=-]{28,}|PMAK-[0-9a-f-]{50,}|dp\.(?:pt|st|sa|ct)\.[\w.]{40,}|sha256~[\w-]{43}'
  - 'dt0c01\.\w{24}\.\w{64}|NR(?:AK|II|JS)-[\w-]{19,}|AGE-SECRET-KEY-1[0-9A-Z]{50,}|ph[xs]_\w{30,}'
  # Payments
  - '[sr]k_(?:live|test|prod)_\w{10,}|whsec_[\w+/]{24,}=*|shp(?:at|ca|pa|ss)_\w{32}|sq0(?:atp|csp)-[\w-]{22,}'
  - 'EZ[AT]K\w{50,}|(?:shippo|duffel)_(?:live|test)_[\w-]{40,}|FLWSECK[\w-]{12,}|EAA[AMC][0-9A-Za-z_-]{56,}'
  # Messages and documents
  - '(?:xox[abeoprs]|xapp)-[\w-]{16,}|SG\.[\w-]{16,}\.[\w-]{16,}|SK[0-9a-f]{32}|xkeysib-[\w-]{60,}'
  - 'key-[0-9a-f]{32}|[0-9a-f]{32}-us\d{1,2}|re_\w{8}_\w{20,}|(?:bot)?\d{8,10}:[\w-]{34,36}'
  - '[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,38}|(?:lin_api|ntn|secret|figd)_[\w-]{38,}|pat\w{14}\.[0-9a-f]{64}'
  - 'pat-(?:na|eu)\d-[0-9a-f-]{36}|sl\.[\w.-]{100,}[\w-]'

# Each pattern's groups, or else its whole match.
patterns:
  a JWT: 'eyJ[\w-]{4,}\.eyJ[\w-]{4,}(?:\.[\w-]+)?'
  a webhook's token: '/(?:services|workflows|triggers)/T[0-9A-Z]{8,}/(?:[0-9A-Z]+/)+(\w{20,})|/api/(?:v\d+/)?webhooks/\d+/([\w-]{40,})|/open-apis/bot/v2/hook/([0-9a-f-]{36})'

personal_patterns: {}

env: [TABBIT_COOKIE, TABBIT_SIGN_KEY, TABBIT_DEFAULT_SIGN_KEY, TABBIT_API_KEY]
