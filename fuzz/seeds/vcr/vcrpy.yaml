interactions:
- request:
    body: '{"stream": true}'
    headers: &id001
      Content-Type: [application/json]
      X-Trace:
      - 12e45
      - !!binary |
        YWJj
    method: POST
    uri: https://api.example.com/chat?q=雨 b
  response:
    body:
      string: "data: one\n\ndata: two\n\n"
    headers:
      Content-Type: [text/event-stream]
      Date: ['Tue, 15 Oct 2024 10:45:10 GMT']
      Transfer-Encoding: [chunked]
    status: {code: 200, message: OK}
- request:
    body: !!python/object/new:_io.BytesIO
      state: !!python/tuple
      - !!binary |
        /wA=
      - 0
      - null
    headers: *id001
    method: PUT
    uri: https://files.example.com/a
  response:
    body:
      string: !!binary |
        H4sIAAAAAAAAA8vPBgBH3dx5AgAAAA==
    headers:
    - !!python/tuple
      - Content-Encoding
      - [gzip]
    status: {code: 201, message: Created}
- request: {body: null, headers: {}, method: GET, uri: 'https://api.example.com/httpx'}
  response:
    content: decoded
    headers:
      Content-Encoding: [br]
      Content-Length: ['3']
    status_code: 200
- request: {body: {name: value}, headers: {}, method: POST, uri: 'https://api.example.com/form'}
  response: {body: {string: ''}, headers: {}, status: {code: 200}}
version: 1
