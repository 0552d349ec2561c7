title: A turn uses known routes and well-formed bodies
requirements: [TB-35]
apis: [chat]
stream: false
steps:
  - expect: { submits: 1 }
