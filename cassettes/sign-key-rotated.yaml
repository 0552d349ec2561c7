tabtape: 1
title: The signing key after a change
provenance:
  reconstructed:
    source: github.com/trungking/tabbit-api, github.com/RongLiXu/tabbit-toy, github.com/wbdxy/dsh-tabbit-brain
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/chat/sign-key
    response:
      status: 200
      headers:
        content-type: 'text/plain; charset=utf-8'
      body: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx2'
      end: finished
