title: Braces in a think block do not spoil JSON output
requirements: [AG-3]
apis: [chat]
needs: [json_output]
steps:
  - ask: { with: { response_format: { type: json_object } } }
    say: ["<think>The shape is {sum}.</think>\n", '{"sum": 4}']
    expect: { text: { $json: { sum: 4 } } }
