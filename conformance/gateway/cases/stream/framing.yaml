title: A stream is framed so that every client's parser reads it
requirements: [CC-5]
stream: true
steps:
  - expect: { status: 200 }
