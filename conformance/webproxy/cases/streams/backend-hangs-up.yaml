title: The backend's end of file closes that stream and no other
requirements: [WP-96, WP-97]
steps: [connect, open: 1, open: 2, hang-up: 1, closed: 1, echo: 2]
