tabtape: 1
title: A server fault
provenance:
  reconstructed:
    source: github.com/RongLiXu/tabbit-toy
    guessed: [message]
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        content-type: 'application/json'
    response:
      status: 500
      headers:
        content-type: 'application/json'
      body: '{"message":"AI service temporarily unavailable"}'
      end: finished
