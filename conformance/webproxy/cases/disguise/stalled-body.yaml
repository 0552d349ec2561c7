title: A refused request cannot hold its connection with a body that never ends
requirements: [WP-23]
settings: { body_deadline_ms: 10 }
steps: [load, stall-body]
