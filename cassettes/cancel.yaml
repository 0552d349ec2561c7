tabtape: 1
title: Cancelling a v3 run
provenance:
  reconstructed:
    source: github.com/xianshengl487-star/dsh-connect-tabbit
    guessed: ['POST /api/v3/chat/rooms/{id}/runs/{id}/commands']
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs/dddddddd-0000-4000-8000-000000000001/commands
      headers:
        content-type: 'application/json'
      body: '{"client_command_id":"tab_44444444-0000-4000-8000-000000000001","command_type":"cancel","payload":{"reason":"client left"}}'
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{}'
      end: finished
