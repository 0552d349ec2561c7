---
http_interactions:
- request:
    method: get
    uri: https://api.example.com/weather
    body:
      encoding: US-ASCII
      string: ''
    headers: {}
  response:
    status:
      code: 200
      message: OK
    headers:
      Set-Cookie:
      - a=1
      - b=2
    body:
      encoding: ASCII-8BIT
      string: !binary |-
        6Zuo
  recorded_at: Wed, 16 Oct 2024 10:45:10 GMT
- request:
    method: get
    uri: "<API_BASE>/weather"
  response: {}
recorded_with: VCR 6.3.1
