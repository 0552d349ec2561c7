title: A PDF is uploaded byte for byte, beside an image
requirements: [TB-20, TB-6]
stream: false
needs: [documents, images]
steps:
  - ask: { user: [document: "${pdf}", image: "${png}"] }
    tape: document
    expect:
      uploads: { $length: 2, $some: { category: document, content_type: application/pdf, base64: "${pdf}" } }
