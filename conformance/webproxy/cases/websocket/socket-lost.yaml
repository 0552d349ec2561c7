title: Losing the socket ends every stream
requirements: [WP-104, WP-154]
modes: [websocket]
steps: [connect, open: 1, open: 2, drop-socket: 1, disconnected: 1, disconnected: 2]
