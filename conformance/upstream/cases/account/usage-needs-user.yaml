title: Usage without a user is refused
requirements: [UP-6]
run: { get: /api/commerce/quota/v1/usage }
expect:
  - route: usage
    status: 422
