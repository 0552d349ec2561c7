title: A long answer is not cut when no limit was asked for
requirements: [CC-49]
apis: [responses]
stream: false
steps:
  - say: ["${repeat 40000 word }"]
    expect: { finish: stop, text: { $length: { $min: 199999 } } }
