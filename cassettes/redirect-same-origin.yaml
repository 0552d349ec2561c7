tabtape: 1
title: A redirect to the same path
provenance:
  reconstructed:
    source: github.com/xianshengl487-star/dsh-connect-tabbit
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/session/11111111-1111-4111-8111-111111111111
    response:
      status: 307
      headers:
        location: '/session/11111111-1111-4111-8111-111111111111?_rsc=9z8y7'
      end: finished
