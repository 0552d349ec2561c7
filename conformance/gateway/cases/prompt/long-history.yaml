title: Messages that are too long only together are attached or refused, and none is left out
requirements: [TB-16, TB-18]
stream: false
steps:
  - ask:
      system: "ALPHA ${repeat 1000 brief }BRAVO"
      history:
        - user: "CHARLIE ${repeat 1000 lorem }DELTA"
        - assistant: "ECHO ${repeat 1000 ipsum }FOXTROT"
      user: "GOLF ${repeat 1000 dolor }HOTEL"
    expect:
      $any:
        - outcome: answer
          prompt:
            $contains:
              - "ALPHA ${repeat 1000 brief }BRAVO"
              - "CHARLIE ${repeat 1000 lorem }DELTA"
              - "ECHO ${repeat 1000 ipsum }FOXTROT"
              - "GOLF ${repeat 1000 dolor }HOTEL"
          content: { $length: { $max: 20999 } }
        - { status: { $min: 400, $max: 499 }, submits: 0 }
