tabtape: 1
title: A session page redirects to itself with a new cache parameter
provenance:
  reconstructed:
    source: github.com/xianshengl487-star/dsh-connect-tabbit
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/session/11111111-1111-4111-8111-111111111111?_rsc=1a2b3
      headers:
        rsc: '1'
    response:
      status: 307
      headers:
        location: '/session/11111111-1111-4111-8111-111111111111?_rsc=9z8y7'
      end: finished
  - request:
      method: GET
      url: https://web.tabbit.ai/session/11111111-1111-4111-8111-111111111111?_rsc=9z8y7
      headers:
        rsc: '1'
    response:
      status: 200
      headers:
        content-type: 'text/x-component'
      body: |
        0:{"b":"build"}
      end: finished
