title: Markup in a message reaches the model as it was written
requirements: [TB-16]
stream: false
steps:
  - ask: { user: "Is <b>this</b> bold & <env>that</env> not?" }
    expect: { prompt: { $conveys: "Is <b>this</b> bold & <env>that</env> not?" } }
