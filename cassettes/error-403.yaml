tabtape: 1
title: The edge blocks the network, which says nothing about the login
provenance:
  reconstructed:
    source: github.com/misakano7545/tabbit2api-panel, github.com/luseabook/tabbit-protocol-pool, github.com/2436136932/tabbit2api
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        content-type: 'application/json'
    response:
      status: 403
      headers:
        content-type: 'text/html'
      body: '<html><head><title>403 Forbidden</title></head><body><h1>403 Forbidden</h1></body></html>'
      end: finished
