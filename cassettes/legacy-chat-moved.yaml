tabtape: 1
title: The old route since late June 2026, a redirect with no session id
provenance:
  reconstructed:
    source: github.com/Tin-fung/tabb2
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/chat/new?_rsc=1a2b3
      headers:
        rsc: '1'
    response:
      status: 307
      headers:
        location: '/session/new'
      end: finished
