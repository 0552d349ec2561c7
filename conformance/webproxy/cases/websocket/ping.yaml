title: An idle socket is pinged
requirements: [WP-156, WP-168]
modes: [websocket, websocket-lanes]
# The socket is closed after two periods, so a busy relay needs one that it cannot miss.
settings: { long_poll_ms: 300 }
steps: [session, await-ping]
