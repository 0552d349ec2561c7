tabtape: 1
title: A premium model, as an event
provenance:
  reconstructed:
    source: github.com/luseabook/tabbit-protocol-pool
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v1/chat/completion
      headers:
        accept: 'text/event-stream'
        content-type: 'application/json'
      body: '{"chat_session_id":"11111111-1111-4111-8111-111111111111","message_id":null,"content":"Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-premium-event)","selected_model":"Default","parallel_group_id":null,"task_name":"chat","agent_mode":false,"metadatas":{"html_content":"<p>Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-premium-event)</p>"},"references":[],"entity":{"key":"d41d8cd98f00b204e9800998ecf8427e","extras":{"type":"tab","url":""}}}'
    response:
      status: 200
      headers:
        content-type: 'text/event-stream'
      chunks:
        - after_ms: 20
          text: |+
            event: error
            data: {"code": 492, "message": "Model Example-2.5 Pro is available to premium users only."}

      end: finished
