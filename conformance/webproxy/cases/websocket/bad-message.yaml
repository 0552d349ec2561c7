title: An oversized or malformed message is rejected
requirements: [WP-147, WP-150, WP-151]
modes: [websocket]
each: ["{oversized}", hex 02 000001 00000009 637574]
steps: [connect, open: 1, reject: "{each}", backend-got: [1, ""]]
