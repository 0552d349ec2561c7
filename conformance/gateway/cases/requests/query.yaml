title: A query string does not change the route
requirements: [CC-1]
stream: false
steps:
  - ask: { query: "?beta=true" }
