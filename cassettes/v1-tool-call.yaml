tabtape: 1
title: A tool call in the dsh-json dialect, then the answer to its result
provenance:
  reconstructed:
    source: github.com/Tin-fung/tabb2, github.com/xianshengl487-star/dsh-connect-tabbit
    guessed: [finish, close]
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v1/chat/completion
      headers:
        accept: 'text/event-stream'
        content-type: 'application/json'
      body: '{"chat_session_id":"11111111-1111-4111-8111-111111111111","message_id":null,"content":"What is the weather in Paris? (tape:tool-call)","selected_model":"Default","parallel_group_id":null,"task_name":"chat","agent_mode":false,"metadatas":{"html_content":"<p>What is the weather in Paris? (tape:tool-call)</p>"},"references":[],"entity":{"key":"d41d8cd98f00b204e9800998ecf8427e","extras":{"type":"tab","url":""}}}'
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
            event: message_chunk
            data: {"content": "<dsh_func"}

        - after_ms: 20
          text: |+
            event: message_chunk
            data: {"content": "tion_call>{\"name\":\"get_weather\","}

        - after_ms: 20
          text: |+
            event: message_chunk
            data: {"content": "\"arguments\":{\"city\":\"Paris\"}}</dsh_"}

        - after_ms: 20
          text: |+
            event: message_chunk
            data: {"content": "function_call>"}

        - after_ms: 20
          text: |+
            event: message_finish
            data: {"message_id": "bbbbbbbb-0000-4000-8000-000000000001"}

        - after_ms: 20
          text: |+
            event: finish
            data: {}

        - after_ms: 20
          text: |+
            event: close
            data: {}

      end: finished
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v1/chat/completion
      headers:
        accept: 'text/event-stream'
        content-type: 'application/json'
      body: '{"chat_session_id":"11111111-1111-4111-8111-111111111111","message_id":null,"content":"The tool get_weather returned: sunny (tape:tool-call)","selected_model":"Default","parallel_group_id":null,"task_name":"chat","agent_mode":false,"metadatas":{"html_content":"<p>The tool get_weather returned: sunny (tape:tool-call)</p>"},"references":[],"entity":{"key":"d41d8cd98f00b204e9800998ecf8427e","extras":{"type":"tab","url":""}}}'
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
            event: message_chunk
            data: {"content": "It is sunny"}

        - after_ms: 20
          text: |+
            event: message_chunk
            data: {"content": " in Paris."}

        - after_ms: 20
          text: |+
            event: message_finish
            data: {"message_id": "bbbbbbbb-0000-4000-8000-000000000001"}

        - after_ms: 20
          text: |+
            event: finish
            data: {}

        - after_ms: 20
          text: |+
            event: close
            data: {}

      end: finished
