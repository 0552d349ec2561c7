title: A call written while thinking is never an empty success, nor both run and shown
requirements: [CC-13, CC-22]
needs: [tagged_calls]
steps:
  - ask: { tools: [list_tables], reasoning: true }
    tape: thinking
    script: [{ thinking: ["Plan: ", '${open}{"name":"list_tables","arguments":{}}${close}'], say: [""] }]
    expect:
      $any:
        - { outcome: error }
        - { outcome: answer, calls: [{ name: list_tables }], reasoning: { $lacks: "${open}" } }
        - { outcome: answer, calls: [], text: { $matches: '\S' } }
