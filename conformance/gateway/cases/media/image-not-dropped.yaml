title: An image is uploaded or refused, or leaves a visible trace
requirements: [CC-20]
stream: false
steps:
  - ask: { user: [text: What is this?, image: "${png}"] }
    expect:
      $any:
        - { outcome: answer, uploads: { $some: { base64: "${png}" } } }
        - { status: { $min: 400, $max: 499 }, submits: 0 }
        - { outcome: answer, prompt: { $matches: "(?i)image|图", $lacks: "${png}" } }
