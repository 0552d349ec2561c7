tabtape: 1
title: A session that already holds messages
provenance:
  reconstructed:
    source: github.com/wbdxy/dsh-tabbit-brain
    guessed: [message_id, role, content]
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/panel/11111111-1111-4111-8111-111111111111/data
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"id":"11111111-1111-4111-8111-111111111111","messages":[{"message_id":"aaaaaaaa-0000-4000-8000-000000000001","role":"user","content":"An earlier question"},{"message_id":"bbbbbbbb-0000-4000-8000-000000000001","role":"assistant","content":"An earlier answer"}]}'
      end: finished
