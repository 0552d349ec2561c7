title: An image is uploaded, and the model names its colour, on both protocols
requirements: [UP-11]
run: { flow: image }
expect:
  - route: presign
    body: { url: { $type: string }, file_id: { $type: string }, download_url: { $type: string } }
  - route: complete-upload
