title: previous_response_id brings back input and output, but not instructions
requirements: [CC-52]
apis: [responses]
needs: [store]
steps:
  - { name: first, ask: { system: Obey STALE., user: Say ALPHA. }, say: [Said BRAVO.] }
  - name: second
    ask: { user: Say CHARLIE., with: { previous_response_id: "${first.id}" } }
    say: [Said DELTA.]
  - ask: { user: Say ECHO., with: { previous_response_id: "${second.id}" } }
    expect: { prompt: { $in_order: [ALPHA, BRAVO, CHARLIE, DELTA, ECHO], $lacks: STALE } }
