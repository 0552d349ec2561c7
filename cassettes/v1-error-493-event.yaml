tabtape: 1
title: An old browser version, as an event
provenance:
  reconstructed:
    source: github.com/Tin-fung/tabb2
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v1/chat/completion
      headers:
        accept: 'text/event-stream'
        content-type: 'application/json'
      body: '{"chat_session_id":"11111111-1111-4111-8111-111111111111","message_id":null,"content":"Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-493-event)","selected_model":"Default","parallel_group_id":null,"task_name":"chat","agent_mode":false,"metadatas":{"html_content":"<p>Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-493-event)</p>"},"references":[],"entity":{"key":"d41d8cd98f00b204e9800998ecf8427e","extras":{"type":"tab","url":""}}}'
    response:
      status: 200
      headers:
        content-type: 'text/event-stream'
      chunks:
        - after_ms: 20
          text: |+
            event: error
            data: {"code": 493, "message": "Your browser version is outdated. Please update it.", "action": "update_version"}

      end: finished
