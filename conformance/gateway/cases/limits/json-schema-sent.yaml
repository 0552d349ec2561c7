title: The schema reaches the model, and JSON that fits it is delivered
requirements: [CC-26]
needs: [json_output]
steps:
  - ask: { json_schema: { type: object, properties: { grand_total: { type: integer } } } }
    say: ['{"grand_', 'total": 4}']
    expect: { text: { $json: { grand_total: 4 } }, prompt: { $contains: grand_total } }
