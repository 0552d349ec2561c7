title: Every request that needs a login carries the token
requirements: [TB-1]
stream: false
steps:
  - expect: { turns: [{ headers: { cookie: { $contains: "token=${token}" } } }] }
