tabtape: 1
title: The signing key is stale
provenance:
  reconstructed:
    source: github.com/RongLiXu/tabbit-toy, github.com/trungking/tabbit-api
    guessed: [message, code]
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v1/chat/completion
      headers:
        accept: 'text/event-stream'
        content-type: 'application/json'
      body: '{"chat_session_id":"11111111-1111-4111-8111-111111111111","message_id":null,"content":"Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-499)","selected_model":"Default","parallel_group_id":null,"task_name":"chat","agent_mode":false,"metadatas":{"html_content":"<p>Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-499)</p>"},"references":[],"entity":{"key":"d41d8cd98f00b204e9800998ecf8427e","extras":{"type":"tab","url":""}}}'
    response:
      status: 499
      headers:
        content-type: 'application/json'
      body: '{"message":"Invalid signature","code":499}'
      end: finished
