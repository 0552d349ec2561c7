title: The cookie belongs to an account
requirements: [UP-1]
run: { flow: user }
expect:
  - route: user
    fields: { /user_info/id: string }
