tabtape: 1
title: A refusal that repeats the token
provenance:
  reconstructed:
    source: github.com/magpie-community/plugins, github.com/luseabook/tabbit-protocol-pool
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        cookie: 'token=xxxxxxxx1'
        content-type: 'application/json'
    response:
      status: 401
      headers:
        content-type: 'text/plain; charset=utf-8'
      body: 'invalid bearer: xxxxxxxx1'
      end: finished
