title: A turn uses known routes only
requirements: [TB-35]
apis: [chat]
stream: false
steps:
  - expect: { submits: 1 }
