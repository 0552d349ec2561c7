title: JSON output is bare, though the model fenced it
requirements: [CC-26]
needs: [json_output]
splits: [character]
steps:
  - ask: { json_schema: { type: object, properties: { sum: { type: integer } }, required: [sum] } }
    say: ["```json\n", '{"sum": 4}', "\n```"]
    expect: { $any: [{ outcome: answer, text: { $json: { $exactly: { sum: 4 } } } }, { outcome: error }] }
