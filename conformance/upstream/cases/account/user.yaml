title: The cookie belongs to an account
requirements: [UP-1]
run: { flow: user }
expect:
  - route: user
    body: { user_info: { id: { $type: string } } }
