title: A document is uploaded and referenced on both protocols
requirements: [UP-11]
run: { flow: document }
expect:
  - route: presign
    fields: { /url: string, /file_id: string }
  - route: complete-upload
