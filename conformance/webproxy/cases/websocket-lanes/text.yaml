title: A text message closes its own lane only
requirements: [WP-173]
modes: [websocket-lanes]
steps: [connect, open: 1, open: 2, reject-text: DATA 1 text, echo: 2, backend-got: [1, ""]]
