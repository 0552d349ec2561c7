tabtape: 1
title: The account behind a cookie
provenance:
  reconstructed:
    source: github.com/luseabook/tabbit-protocol-pool, github.com/misakano7545/tabbit2api-panel
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/api/v0/user/base-info
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"success":true,"user_info":{"id":"00000000-0000-4000-8000-000000000001","display_name":""}}'
      end: finished
