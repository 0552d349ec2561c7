tabtape: 1
title: The browser version is missing or old
provenance:
  reconstructed:
    source: github.com/trungking/tabbit-api
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v1/chat/completion
      headers:
        accept: 'text/event-stream'
        content-type: 'application/json'
    response:
      status: 493
      headers:
        content-type: 'application/json'
      body: '{"message":"Your browser version is outdated. Please update it.","code":493,"action":"update_version"}'
      end: finished
