title: JSON that does not fit the schema is an error
requirements: [CC-26]
needs: [json_output]
steps:
  - ask: { json_schema: { type: object, properties: { sum: { type: integer } }, required: [sum] } }
    say: ['{"sum": "four"}']
    expect: { outcome: error }
