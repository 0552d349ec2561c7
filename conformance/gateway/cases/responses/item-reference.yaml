title: A reference to an earlier item is replaced by that item
requirements: [CC-53]
apis: [responses]
needs: [store]
steps:
  - { name: first, say: [Said BRAVO.] }
  - ask:
      with:
        input:
          - { role: user, content: Say ALPHA. }
          - { type: item_reference, id: "${first.ids.1}" }
          - { role: user, content: "Say CHARLIE. ${tape}" }
    expect: { prompt: { $in_order: [ALPHA, BRAVO, CHARLIE] } }
