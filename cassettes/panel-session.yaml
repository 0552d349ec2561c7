tabtape: 1
title: A new session, then the proof that it is empty
provenance:
  reconstructed:
    source: github.com/wbdxy/dsh-tabbit-brain, github.com/Cvencent/client2api
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/panel/session
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"chat_session_id":"11111111-1111-4111-8111-111111111111"}'
      end: finished
  - request:
      method: GET
      url: https://web.tabbit.ai/panel/11111111-1111-4111-8111-111111111111/data
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"id":"11111111-1111-4111-8111-111111111111","messages":[]}'
      end: finished
