tabtape: 1
title: Creating a session as it worked until June 2026
provenance:
  reconstructed:
    source: github.com/hoinata/tabbit2api
    guessed: [digest]
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/chat/new?_rsc=1a2b3
      headers:
        rsc: '1'
    response:
      status: 200
      headers:
        content-type: 'text/x-component'
      body: |
        0:{"b":"build"}
        2:E{"digest":"NEXT_REDIRECT;replace;/chat/11111111-1111-4111-8111-111111111111;307;"}
      end: finished
