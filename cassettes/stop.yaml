tabtape: 1
title: Stopping a v1 turn
provenance:
  reconstructed:
    source: github.com/wbdxy/dsh-tabbit-brain, github.com/magpie-community/plugins
    guessed: ['POST /proxy/v0/chat/stop/']
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/proxy/v0/chat/stop/
      headers:
        content-type: 'application/json'
      body: '{"chat_session_id":"11111111-1111-4111-8111-111111111111"}'
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{}'
      end: finished
