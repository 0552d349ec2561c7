title: A refused request cannot hold its connection with a body that never ends
requirements: [WP-23]
slow: true
steps: [load, stall-body]
