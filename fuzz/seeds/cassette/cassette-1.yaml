# Format 1, with every key. Later releases must go on reading this file as it is.
tabtape: 1
title: Every key of the format
provenance:
  reconstructed:
    source: written for the tests
    guessed: [done]
match:
  headers: [x-version]
  ignore: [body.nonce]
exchanges:
- request:
    method: POST
    url: /chat?user_id=00000000-0000-4000-8000-000000000001
    headers:
      x-version: "2"
    body: '{"prompt":"Rain?","nonce":1}'
    redacted: [query.user_id]
  response:
    status: 200
    headers:
      content-type: text/event-stream
      x-list: [a, b]
      x-latin: {base64: 6Q==}
    chunks:
    - text: "data: 雨"
      carry: 2
    - after_ms: 50
      text: "\r\n\r\n"
    - after_ms: 350
      text: |+
        event: done
        data: {}

    - base64: /wCA
    end: cut
- request:
    method: PUT
    url: https://files.example/a
    body_base64: /wCA
  response:
    status: 201
    body: |
      stored
    end: finished
