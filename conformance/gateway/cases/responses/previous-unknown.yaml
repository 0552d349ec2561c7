title: An id that is unknown or was not stored is refused, not taken for an empty history
requirements: [CC-52]
apis: [responses]
stream: false
steps:
  - ask: { with: { previous_response_id: resp_never_issued } }
    expect: { status: { $min: 400, $max: 499 }, submits: 0 }
  - { name: unstored, ask: { with: { store: false } } }
  - ask: { with: { previous_response_id: "${unstored.id}" } }
    expect: { status: { $min: 400, $max: 499 }, submits: 0 }
