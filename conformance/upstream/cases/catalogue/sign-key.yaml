title: The signing key is served unsigned
requirements: [UP-2]
run: { flow: sign-key }
expect:
  - route: sign-key
