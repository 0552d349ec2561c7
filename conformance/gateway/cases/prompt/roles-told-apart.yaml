title: The same words give another prompt when the assistant said them
requirements: [TB-16.1]
stream: false
steps:
  - name: users
    ask: { history: [user: Say ALPHA., user: Say BRAVO.], user: Say CHARLIE. }
  - ask: { history: [user: Say ALPHA., assistant: Say BRAVO.], user: Say CHARLIE. }
    expect:
      # A gateway that leaves the history out altogether fails prompt/history.
      $any:
        - { outcome: answer, unmarked_prompt: { $not: "${users.unmarked_prompt}" } }
        - { outcome: answer, prompt: { $lacks: BRAVO } }
