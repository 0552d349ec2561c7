tabtape: 1
title: Creating a session through a Next.js action
provenance:
  reconstructed:
    source: github.com/luseabook/tabbit-protocol-pool
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/newtab
      headers:
        next-action: '000000000000000000000000000000000000000000'
        content-type: 'text/plain;charset=UTF-8'
        accept: 'text/x-component'
      body: '[]'
    response:
      status: 200
      headers:
        content-type: 'text/x-component'
      body: |
        0:{"a":"$@1"}
        1:"11111111-1111-4111-8111-111111111111"
      end: finished
