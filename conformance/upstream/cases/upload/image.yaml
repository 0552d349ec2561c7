title: An image is uploaded and referenced on both protocols
requirements: [UP-11]
run: { flow: image }
expect:
  - route: presign
    fields: { /url: string, /file_id: string, /download_url: string }
  - route: complete-upload
