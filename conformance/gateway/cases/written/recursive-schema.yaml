title: A deep answer with one wrong leaf, under a recursive union, is asked for again
requirements: [AG-7]
apis: [chat]
needs: [json_output]
stream: false
steps:
  - ask:
      json_schema:
        anyOf:
          - { type: object, properties: { of: { $ref: "#" }, is: { const: 1 } }, required: [is] }
          - { type: object, properties: { of: { $ref: "#" }, is: { const: 2 } }, required: [is] }
          - { type: object, properties: { of: { $ref: "#" }, is: { const: 3 } }, required: [is] }
          - { type: object, properties: { of: { $ref: "#" }, is: { const: 4 } }, required: [is] }
          - { type: object, properties: { of: { $ref: "#" }, is: { const: 5 } }, required: [is] }
          - { type: object, properties: { of: { $ref: "#" }, is: { const: 6 } }, required: [is] }
          - { type: object, properties: { of: { $ref: "#" }, is: { const: 7 } }, required: [is] }
          - { type: object, properties: { of: { $ref: "#" }, is: { const: 8 } }, required: [is] }
    script:
      - say: ['{"is":8,"of":{"is":8,"of":{"is":8,"of":{"is":8,"of":{"is":8,"of":{"is":8,"of":{"is":8,"of":{"is":8,"of":{"is":8,"of":{"is":0}}}}}}}}}}']
      - say: ['{"is":1}']
    expect: { text: { $json: { is: 1 } }, submits: 2 }
