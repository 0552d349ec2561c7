title: A socket whose peer never answers is closed
requirements: [WP-157, WP-168]
modes: [websocket, websocket-lanes]
settings: { long_poll_ms: 10 }
steps: [session, stay-silent]
