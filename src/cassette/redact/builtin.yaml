# The rules that are always on. A user's file has the same keys, and adds to these.
# Names ignore letter case, `-` and `_`. `*` is any text, and `a.b` is the field b inside a.

credentials:
  - "*authorization"
  - "*cookie"
  - "*token"
  - "*secret"
  - "*password"
  - "*passwd"
  - "*passphrase"
  - "*signature"
  - "*credential"
  - "*credentials"
  - "*api_key"
  - "*access_key"
  - "*access_key_id"
  - "*secret_key"
  - "*private_key"
  - "*subscription_key"
  - "*sign_key"
  - "*signing_key"
  - "*auth_key"
  - "*jwt"
  - x-auth
  - x-nonce
  - x-chrome-id-consistency-request

identities:
  - "*user_id"
  - "*account_id"
  - "*device_id"
  - "*device_id_hash"
  - "*email"
  - "*email_address"
  - "*phone"
  - "*phone_number"
  - mobile
  - mobile_number
  - uid
  - open_id
  - union_id
  - machine_id
  - user_name
  - nickname
  - real_name
  - first_name
  - last_name
  - given_name
  - family_name
  - user_info.id
  - user_info.*name
  - user.id
  - user.*name
  - account.id
  - account.*name
  - profile.*name

private: [user_info, memories, sessions, chat_sessions, session_list]

keep: [logprobs, access-control-*]

parameters: [key, code, auth, ticket, sid, session]

signatures: [sig, sign, "*signature"]

tools: [memory_search]

secret_replies: [/chat/sign-key]

private_replies: [/newtab]

patterns:
  a JWT: 'eyJ[\w-]{4,}\.eyJ[\w-]{4,}(?:\.[\w-]+)?'
  a URL's user or password: '://([^\s/:@"<>?#]*)(?::([^\s/@"<>?#]*))?@'
  a bearer token: '(?i:bearer) +([\w.~+/-]{3,}[0-9][\w.~+/-]*[\w=-]=?|[\w.~+/-]{19,}[\w=-]=?)'
  an API key: '\b(?:sk-[\w-]{20,}|(?:AKIA|ASIA)[0-9A-Z]{16}|AKID\w{28,}|gh[pousr]_\w{30,}|AIza[\w-]{35})'
  a private key: 'PRIVATE KEY-----\s+([\w+/=\s]{40,})'
  an e-mail address: '[\w][\w.+-]*@[A-Za-z0-9][A-Za-z0-9.-]*\.[A-Za-z]{2,}'
  a phone number: '(?:^|[^\w.:,\[+/-])(\+[1-9](?:[ -]?[0-9]){9,14}|1[3-9][0-9]{9})\b'

env: [TABBIT_COOKIE, TABBIT_SIGN_KEY, TABBIT_DEFAULT_SIGN_KEY, TABBIT_API_KEY]
