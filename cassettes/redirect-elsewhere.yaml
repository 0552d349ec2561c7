tabtape: 1
title: A redirect to another origin
provenance:
  reconstructed:
    source: github.com/xianshengl487-star/dsh-connect-tabbit
    guessed: [location]
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/session/11111111-1111-4111-8111-111111111111
    response:
      status: 307
      headers:
        location: 'https://elsewhere.example/session/11111111-1111-4111-8111-111111111111'
      end: finished
