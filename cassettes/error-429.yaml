tabtape: 1
title: A plain rate limit
provenance:
  reconstructed:
    source: github.com/RongLiXu/tabbit-toy, github.com/magpie-community/plugins
    guessed: [message, code]
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        content-type: 'application/json'
    response:
      status: 429
      headers:
        content-type: 'application/json'
      body: '{"message":"Too many requests","code":429}'
      end: finished
