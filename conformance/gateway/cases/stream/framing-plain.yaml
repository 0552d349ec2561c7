title: Each event is one data line, with no id
requirements: [CC-5.1]
stream: true
steps:
  - say: ["Two\nlines."]
