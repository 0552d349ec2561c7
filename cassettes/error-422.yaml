tabtape: 1
title: The request fails validation
provenance:
  reconstructed:
    source: github.com/Cvencent/client2api, github.com/xianshengl487-star/dsh-connect-tabbit
    guessed: [errorCode, message]
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        content-type: 'application/json'
    response:
      status: 422
      headers:
        content-type: 'application/json'
      body: '{"errorCode":"VALIDATION_ERROR","message":"Request validation failed","details":[{"field":"body","message":"Field required"}]}'
      end: finished
