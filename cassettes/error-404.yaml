tabtape: 1
title: An unknown session
provenance:
  reconstructed:
    source: github.com/wbdxy/dsh-tabbit-brain, github.com/xianshengl487-star/dsh-connect-tabbit
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        content-type: 'application/json'
    response:
      status: 404
      headers:
        content-type: 'application/json'
      body: '{"errorCode":"SESSION_NOT_FOUND"}'
      end: finished
