title: A lane that does not start with OPEN makes no connection
requirements: [WP-166]
modes: [websocket-lanes]
each: [DATA 1 unopened, "DATA 1 early, OPEN 1"]
steps: [connect, offer: "{each}", connections: 0]
