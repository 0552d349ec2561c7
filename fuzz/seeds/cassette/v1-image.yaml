tabtape: 1
title: An image is uploaded in three steps, then referenced
provenance:
  reconstructed:
    source: github.com/luseabook/tabbit-protocol-pool, github.com/xianshengl487-star/dsh-connect-tabbit
    guessed: [finish, close, 'POST /api/v0/cos/complete-upload']
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/proxy/v0/cos/presigned-upload-url
      headers:
        content-type: 'application/json'
      body: '{"file_category":"image","original_filename":"dot.png","content_type":"image/png","file_size":70,"need_download_url":true,"download_expires_in":1728000}'
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"url":"https://bucket.example/put/f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1?q-signature=xxxxxxxx1","file_id":"f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1","download_url":"https://bucket.example/get/f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1"}'
      end: finished
  - request:
      method: PUT
      url: https://bucket.example/put/f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1?q-signature=xxxxxxxx1
      headers:
        content-type: 'image/png'
      body_base64: iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==
    response:
      status: 200
      end: finished
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v0/cos/complete-upload
      headers:
        content-type: 'application/json'
      body: '{"file_id":"f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1","session_id":"11111111-1111-4111-8111-111111111111"}'
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{}'
      end: finished
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v1/chat/completion
      headers:
        accept: 'text/event-stream'
        content-type: 'application/json'
      body: '{"chat_session_id":"11111111-1111-4111-8111-111111111111","message_id":null,"content":"Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:image)","selected_model":"Default","parallel_group_id":null,"task_name":"chat","agent_mode":false,"metadatas":{"html_content":"<p>Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:image)</p>"},"references":[{"type":"image","title":"dot.png","content":"https://bucket.example/get/f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1","metadata":{"file_id":"f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1"}}],"entity":{"key":"d41d8cd98f00b204e9800998ecf8427e","extras":{"type":"tab","url":""}}}'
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
            data: {"content": "1 2 3 4 5 6"}

        - after_ms: 20
          text: |+
            event: message_chunk
            data: {"content": " 7 8 9 10 11 12"}

        - after_ms: 20
          text: |+
            event: message_chunk
            data: {"content": " 13 14 15 16 17 18"}

        - after_ms: 20
          text: |+
            event: message_chunk
            data: {"content": " 19 20 21 22 23 24"}

        - after_ms: 20
          text: |+
            event: message_chunk
            data: {"content": " 25 26 27 28 29 30"}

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
