title: An idle session is closed within two and a half minutes
requirements: [WP-63]
modes: [https, https-lanes]
slow: true
steps: [connect, open: 1, wait-ms: 110000, disconnected: 1]
