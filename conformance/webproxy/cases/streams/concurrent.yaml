title: Streams that run at once each deliver every byte, once and in order
requirements: [WP-89, WP-127, WP-131, WP-147, WP-167]
steps:
  - connect
  - transfer: { streams: 4, bytes: 100000 }
