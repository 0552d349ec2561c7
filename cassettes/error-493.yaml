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
      body: '{"chat_session_id":"11111111-1111-4111-8111-111111111111","message_id":null,"content":"Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-493)","selected_model":"Default","parallel_group_id":null,"task_name":"chat","agent_mode":false,"metadatas":{"html_content":"<p>Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-493)</p>"},"references":[],"entity":{"key":"d41d8cd98f00b204e9800998ecf8427e","extras":{"type":"tab","url":""}}}'
    response:
      status: 493
      headers:
        content-type: 'application/json'
      body: '{"message":"Your browser version is outdated. Please update it.","code":493,"action":"update_version"}'
      end: finished
