title: The relay takes 4 MiB, and returns credit only for what the backend's socket took
requirements: [WP-90, WP-92, WP-148]
steps: [connect, open: 1, open: 2, exhaust-uplink-credit]
