tabtape: 1
title: Renaming a session
provenance:
  reconstructed:
    source: github.com/mameikagou/magpie-community-plugins
    guessed: ['PUT /proxy/v0/chat/sessions/{id}']
exchanges:
  - request:
      method: PUT
      url: https://web.tabbit.ai/proxy/v0/chat/sessions/11111111-1111-4111-8111-111111111111
      headers:
        content-type: 'application/json'
      body: '{"title":"A new name"}'
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{}'
      end: finished
