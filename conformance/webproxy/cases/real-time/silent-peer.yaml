title: A socket whose peer never answers is closed
requirements: [WP-157, WP-168]
modes: [websocket, websocket-lanes]
slow: true
steps: [session, stay-silent]
