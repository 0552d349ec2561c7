title: A document is uploaded, and the model returns its codeword, on both protocols
requirements: [UP-11]
run: { flow: document }
expect:
  - route: presign
    body: { url: { $type: string }, file_id: { $type: string } }
  - route: complete-upload
