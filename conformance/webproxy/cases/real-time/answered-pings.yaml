title: An idle socket is pinged, and lives as long as it answers
requirements: [WP-156, WP-157, WP-168]
modes: [websocket, websocket-lanes]
slow: true
steps: [connect, open: 1, pings: [1, 3], echo: 1]
