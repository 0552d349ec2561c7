tabtape: 1
title: Listing sessions through a Next.js action
provenance:
  reconstructed:
    source: github.com/Tin-fung/tabb2, github.com/RongLiXu/tabbit-toy
    guessed: [items, id, title]
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/newtab
      headers:
        next-action: '000000000000000000000000000000000000000000'
        content-type: 'text/plain;charset=UTF-8'
        accept: 'text/x-component'
      body: '["$undefined",{"page":1,"size":20}]'
    response:
      status: 200
      headers:
        content-type: 'text/x-component'
      body: |
        0:{"a":"$@1"}
        1:{"items":[{"id":"00000000-0000-4000-8000-000000000002","title":"xxx xxx1"}]}
      end: finished
