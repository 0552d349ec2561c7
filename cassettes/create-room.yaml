tabtape: 1
title: A new v3 room
provenance:
  reconstructed:
    source: github.com/magpie-community/plugins
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms
      headers:
        content-type: 'application/json'
      body: '{}'
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"room_id":"11111111-1111-4111-8111-111111111111"}'
      end: finished
