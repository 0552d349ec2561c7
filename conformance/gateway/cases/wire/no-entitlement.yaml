title: unique-uuid is new each time, and claims nothing
requirements: [TB-3.1]
apis: [chat]
steps:
  - name: first
    expect: { turns: [{ headers: { unique-uuid: { $matches: "^[0-9a-f]{5}0" } } }] }
  - expect:
      turns:
        - headers:
            unique-uuid: { $matches: "^[0-9a-f]{5}0", $not: "${first.turns.0.headers.unique-uuid}" }
