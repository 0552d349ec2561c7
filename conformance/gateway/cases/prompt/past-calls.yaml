title: An earlier call and its result both reach the model
requirements: [CC-29]
stream: false
steps:
  - ask:
      user: Read it.
      then:
        - call: { id: call_1, name: read_file, arguments: { path: ARGUMENT.txt } }
        - result: { id: call_1, content: The RESULT. }
    expect: { prompt: { $in_order: [Read it., ARGUMENT, RESULT] } }
