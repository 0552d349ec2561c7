title: Text parts are joined in order
requirements: [CC-28]
stream: false
steps:
  - ask: { user: [text: First ALPHA., text: Then BRAVO.] }
    expect: { prompt: { $in_order: [ALPHA, BRAVO], $lacks: ["object Object", "type='text'", "'type':"] } }
