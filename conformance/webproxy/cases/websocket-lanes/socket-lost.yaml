title: Losing a lane's socket ends that stream alone
requirements: [WP-170]
modes: [websocket-lanes]
steps: [connect, open: 1, open: 2, drop-socket: 1, disconnected: 1, echo: 2, open: 3]
