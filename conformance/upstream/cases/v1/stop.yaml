title: A v1 turn can be stopped
requirements: [UP-10]
run: { flow: stop }
expect:
  - route: stop
