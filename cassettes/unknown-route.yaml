tabtape: 1
title: A route that Tabbit does not have
provenance:
  reconstructed:
    source: github.com/Tin-fung/tabb2
    guessed: [detail]
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/no/such/route
    response:
      status: 404
      headers:
        content-type: 'application/json'
      body: '{"detail":"Not Found"}'
      end: finished
