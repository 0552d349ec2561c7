title: Items and parts are added, filled and done in order, and repeated at the end
requirements: [CC-45, CC-46, CC-48, CC-49]
apis: [responses]
stream: true
splits: [whole]
steps:
  - expect: { events: { $first: { type: response.created }, $some: { type: response.completed } } }
  - { ask: { reasoning: true }, tape: thinking }
