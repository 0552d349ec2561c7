title: Function definitions reach the model, or the request is refused
requirements: [TB-21]
apis: [chat]
stream: false
steps:
  - ask:
      with:
        tools: [{ type: function, function: { name: fetch_tide, description: Gives the HIGHWATER time. } }]
    say: [It is at noon.]
    expect:
      $any:
        - { outcome: answer, prompt: { $contains: [fetch_tide, HIGHWATER] } }
        - { status: { $min: 400, $max: 499 }, submits: 0 }
