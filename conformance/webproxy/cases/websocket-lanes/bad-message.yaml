title: An oversized, malformed or foreign message closes its own lane only
requirements: [WP-167, WP-173]
modes: [websocket-lanes]
each: ["{oversized}", hex 02 000001 00000009 637574, DATA 2 astray]
steps:
  - connect
  - open: 1
  - open: 2
  - reject: "{each}"
  - disconnected: 1
  - echo: 2
  - backend-got: [1, ""]
