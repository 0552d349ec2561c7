title: Prose in place of JSON is an error
requirements: [CC-26]
needs: [json_output]
steps:
  - ask: { json_schema: { type: object } }
    say: [The sum is four.]
    expect: { outcome: error }
