tabtape: 1
title: Tabbit's own browser tool runs, and no answer follows
provenance:
  reconstructed:
    source: github.com/Tin-fung/tabb2, github.com/wbdxy/dsh-tabbit-brain
    guessed: [finish, close]
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v1/chat/completion
      headers:
        accept: 'text/event-stream'
        content-type: 'application/json'
      body: '{"chat_session_id":"11111111-1111-4111-8111-111111111111","message_id":null,"content":"Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:vendor-tool-only)","selected_model":"Default","parallel_group_id":null,"task_name":"chat","agent_mode":false,"metadatas":{"html_content":"<p>Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:vendor-tool-only)</p>"},"references":[],"entity":{"key":"d41d8cd98f00b204e9800998ecf8427e","extras":{"type":"tab","url":""}}}'
    response:
      status: 200
      headers:
        content-type: 'text/event-stream'
      chunks:
        - after_ms: 20
          text: |+
            event: ready
            data: {"chat_session_id": "11111111-1111-4111-8111-111111111111", "parent_id": "", "request_message_id": "aaaaaaaa-0000-4000-8000-000000000001"}

        - after_ms: 20
          text: |+
            event: message_start
            data: {"message_id": "bbbbbbbb-0000-4000-8000-000000000001", "parent_id": "aaaaaaaa-0000-4000-8000-000000000001"}

        - after_ms: 20
          text: |+
            event: message_tool_call_delta
            data: {"index": 0, "tool_call_id": "call_01", "type": "function", "tool_call_name": "browser_task_tool"}

        - after_ms: 20
          text: |+
            event: message_tool_calls
            data: {"tool_calls": [{"id": "call_01", "type": "function", "function": {"name": "browser_task_tool", "arguments": "{\"task\": \"count\"}"}}]}

        - after_ms: 20
          text: |+
            event: message_finish
            data: {"message_id": "bbbbbbbb-0000-4000-8000-000000000001"}

        - after_ms: 20
          text: |+
            event: tool_start
            data: {"tool_call_name": "browser_task_tool", "tool_call_id": "call_01", "tool_call_ids": ["call_01"]}

        - after_ms: 20
          text: |+
            event: tool_finish
            data: {"tool_call_id": "call_01", "tool_call_name": "browser_task_tool", "message_id": "cccccccc-0000-4000-8000-000000000001", "results": []}

        - after_ms: 20
          text: |+
            event: finish
            data: {}

        - after_ms: 20
          text: |+
            event: close
            data: {}

      end: finished
