title: A turn of Tabbit's own tools and no text is an error
requirements: [CC-13]
steps:
  - tape: vendor-tool-only
    expect: { outcome: error, calls: [] }
