title: An invented session is not found
requirements: [UP-5]
run: { get: /panel/00000000-0000-4000-8000-000000000000/data }
expect:
  - route: panel-data
    status: 404
