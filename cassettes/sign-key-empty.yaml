tabtape: 1
title: An empty reply, for which the web client has a built-in key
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
      end: finished
