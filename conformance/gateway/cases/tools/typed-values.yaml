title: Numbers, lists and null keep their types, and the text "None" stays text
requirements: [CC-23, CC-21]
splits: [character]
steps:
  - ask: { tools: [schedule] }
    say: [{ name: schedule, arguments: { days: 3, urgent: false, guests: [x, y], room: null, note: None } }]
    expect:
      calls: [{ arguments: { $exactly: { days: 3, urgent: false, guests: [x, y], room: null, note: None } } }]
