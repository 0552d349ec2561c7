title: An answer has plain ids, request-id headers and the model's name as it was asked for
requirements: [CC-7.1]
steps:
  - say: [Hello.]
    expect:
      model: "${model}"
      ids: { $each: { $matches: "^[A-Za-z0-9_-]+$" } }
      headers: { x-request-id: { $matches: . }, request-id: { $matches: . } }
