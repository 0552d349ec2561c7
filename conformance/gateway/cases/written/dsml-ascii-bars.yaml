title: DSML in ASCII bars is a call
requirements: [AG-1]
apis: [chat]
steps:
  - ask: { tools: [read_file] }
    script:
      - say: ["<|DSML|invoke name=\"read_file\">\n<|DSML|parameter name=\"path\" string=\"true\">a</|DSML|parameter>\n</|DSML|invoke>"]
      - say: [{ name: read_file, arguments: { path: a } }]
    expect:
      $any:
        - { calls: [{ name: read_file, arguments: { path: a } }], text: { $trimmed: "" } }
        - { outcome: error }
