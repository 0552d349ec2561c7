title: An image that cannot be stored fails the request or leaves a visible trace
requirements: [CC-20]
needs: [images]
queue: [{ routes: [put], tapes: [error-500, error-500, error-500, error-500] }]
steps:
  - ask: { user: [text: What is this?, image: "${png}"] }
    expect:
      $any:
        - { outcome: error, submits: 0 }
        - { outcome: answer, uploads: [], prompt: { $matches: "(?i)image" } }
