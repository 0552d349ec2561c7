title: A message of 30,000 characters is attached whole or refused, not trimmed or sent as it is
requirements: [TB-18]
stream: false
steps:
  - ask: { user: "START ${repeat 3000 lorem sum }END" }
    expect:
      $any:
        - outcome: answer
          prompt: { $contains: "START ${repeat 3000 lorem sum }END" }
          content: { $length: { $max: 20999 } }
        - { status: { $min: 400, $max: 499 }, submits: 0 }
