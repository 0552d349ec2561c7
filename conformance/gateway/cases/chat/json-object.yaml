title: json_object gives bare JSON, or an error
requirements: [CC-32, CC-26]
apis: [chat]
needs: [json_output]
steps:
  - ask: { with: { response_format: { type: json_object } } }
    say: ['Here it is: {"sum": 4}']
    expect: { $any: [{ outcome: answer, text: { $json: { sum: 4 } } }, { outcome: error, submits: { $min: 1 } }] }
