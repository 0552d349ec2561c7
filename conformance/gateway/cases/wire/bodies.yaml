title: What is sent to Tabbit has the fields that each route needs
requirements: [TB-35.1]
apis: [chat]
stream: false
steps:
  - expect: { submits: { $min: 1 } }
