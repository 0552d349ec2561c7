title: Two answers to the same request have different ids
requirements: [CC-7]
steps:
  - { name: first, say: [Same.] }
  - say: [Same.]
    expect: { id: { $not: "${first.id}" }, ids: { $distinct: true } }
