title: A text message is rejected
requirements: [WP-149]
modes: [websocket]
steps: [connect, open: 1, reject-text: DATA 1 text, backend-got: [1, ""]]
