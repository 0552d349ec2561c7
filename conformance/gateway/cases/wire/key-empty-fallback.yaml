title: An empty key falls back to the one that the user set
requirements: [TB-5]
protocols: [v1]
settings: { default_sign_key: "{sign_key}" }
queue: [{ routes: [sign-key], tapes: [sign-key-empty] }]
steps:
  - expect: { turns: [{ broken: { $not: { $some: signature } } }] }
