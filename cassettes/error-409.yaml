tabtape: 1
title: The room is busy
provenance:
  reconstructed:
    source: github.com/2436136932/tabbit2api, github.com/misakano7545/tabbit2api-panel
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        content-type: 'application/json'
    response:
      status: 409
      headers:
        content-type: 'application/json'
      body: '{"detail":{"message":"This room already has an active room run"}}'
      end: finished
