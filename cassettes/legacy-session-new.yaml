tabtape: 1
title: Creating a session by visiting its page
provenance:
  reconstructed:
    source: github.com/Tin-fung/tabb2
    guessed: [digest]
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/session/new?_rsc=1a2b3
      headers:
        rsc: '1'
    response:
      status: 200
      headers:
        content-type: 'text/x-component'
      body: |
        0:{"b":"build"}
        2:E{"digest":"NEXT_REDIRECT;replace;/session/11111111-1111-4111-8111-111111111111;307;"}
      end: finished
