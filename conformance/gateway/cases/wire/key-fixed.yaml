title: A fixed key is used, and none is fetched
requirements: [TB-5]
settings: { sign_key: "{sign_key}" }
steps:
  - expect: { hits: { sign-key: null }, turns: [{ broken: { $not: { $some: signature } } }] }
