title: Creation requests that race make one session
requirements: [WP-51]
steps: [load, race-creation: 6]
