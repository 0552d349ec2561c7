title: A v3 run can be cancelled
requirements: [UP-10]
run: { flow: cancel }
expect:
  - route: cancel
