tabtape: 1
title: The signing key is stale
provenance:
  reconstructed:
    source: github.com/RongLiXu/tabbit-toy, github.com/trungking/tabbit-api
    guessed: [message, code]
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v1/chat/completion
      headers:
        accept: 'text/event-stream'
        content-type: 'application/json'
    response:
      status: 499
      headers:
        content-type: 'application/json'
      body: '{"message":"Invalid signature","code":499}'
      end: finished
