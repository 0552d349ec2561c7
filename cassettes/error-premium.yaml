tabtape: 1
title: A premium model on a free account
provenance:
  reconstructed:
    source: github.com/magpie-community/plugins, github.com/2436136932/tabbit2api
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        content-type: 'application/json'
    response:
      status: 403
      headers:
        content-type: 'application/json'
      body: '{"detail":{"message":"Model Example-2.5 Pro is available to premium users only.","details":{"code":492}}}'
      end: finished
