title: The client's CLOSE ends that backend connection and no other
requirements: [WP-97, WP-98]
steps: [connect, open: 1, open: 2, send: CLOSE 1, disconnected: 1, echo: 2]
