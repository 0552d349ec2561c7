title: The result of each call reaches the model whole, a long one too
requirements: [TB-16]
stream: false
needs: [tools]
steps:
  - ask:
      tools: [read_file]
      user: Read both.
      then:
        - call: { id: call_1, name: read_file, arguments: { path: a } }
        - result: { id: call_1, content: "ALPHA ${repeat 1500 lorem }BRAVO" }
        - call: { id: call_2, name: read_file, arguments: { path: b } }
        - result: { id: call_2, content: CHARLIE }
    say: [I have read both.]
    expect:
      $any:
        - { outcome: answer, prompt: { $in_order: ["ALPHA ${repeat 1500 lorem }BRAVO", CHARLIE] } }
        - { status: { $min: 400, $max: 499 }, submits: 0 }
