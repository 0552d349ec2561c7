tabtape: 1
title: No login, an expired one, or the wrong region
provenance:
  reconstructed:
    source: github.com/magpie-community/plugins, github.com/luseabook/tabbit-protocol-pool, github.com/trungking/tabbit-api
    guessed: [message, code]
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        content-type: 'application/json'
    response:
      status: 401
      headers:
        content-type: 'application/json'
        set-cookie: 'token=; Max-Age=0; Path=/; HttpOnly'
      body: '{"message":"请先登录","code":401}'
      end: finished
