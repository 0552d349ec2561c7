title: An image is uploaded byte for byte in three steps, with no cookie at the object store
requirements: [TB-20, TB-6]
stream: false
needs: [images]
steps:
  - ask: { user: [text: What is THIS?, image: "${png}"] }
    tape: image
    expect:
      uploads: [{ category: image, content_type: image/png, base64: "${png}" }]
      prompt: { $contains: THIS, $lacks: "${png}" }
