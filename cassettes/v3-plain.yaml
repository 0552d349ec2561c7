tabtape: 1
title: A plain v3 run, joined before it is submitted
provenance:
  reconstructed:
    source: github.com/Cvencent/client2api, github.com/misakano7545/tabbit2api-panel, github.com/magpie-community/plugins
    guessed: [session_title_updated, 'session_title_updated?', 'id:', snapshot_begin.event_id, message_history.event_id, active_runs_snapshot.event_id, snapshot_end.event_id]
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/join
      headers:
        accept: 'text/event-stream'
        content-type: 'application/json'
      body: '{"page_instance_id":"33333333-0000-4000-8000-000000000001","device_id_hash":null,"surface":"session","last_event_id":null}'
    response:
      status: 200
      headers:
        content-type: 'text/event-stream'
      chunks:
        - after_ms: 20
          text: |+
            id: e-0001
            event: snapshot_begin
            data: {"event_id":"e-0001","room_id":"11111111-1111-4111-8111-111111111111","event_type":"snapshot_begin","created_at":"2026-10-01T00:00:00Z","payload":{}}

            id: e-0002
            event: message_history
            data: {"event_id":"e-0002","room_id":"11111111-1111-4111-8111-111111111111","event_type":"message_history","created_at":"2026-10-01T00:00:00Z","payload":{"messages":[]}}

            id: e-0003
            event: active_runs_snapshot
            data: {"event_id":"e-0003","room_id":"11111111-1111-4111-8111-111111111111","event_type":"active_runs_snapshot","created_at":"2026-10-01T00:00:00Z","payload":{"runs":[]}}

            id: e-0004
            event: snapshot_end
            data: {"event_id":"e-0004","room_id":"11111111-1111-4111-8111-111111111111","event_type":"snapshot_end","created_at":"2026-10-01T00:00:00Z","payload":{}}

        - after_ms: 20
          text: |+
            id: e-0005
            event: run_queued
            data: {"event_id":"e-0005","room_id":"11111111-1111-4111-8111-111111111111","event_type":"run_queued","created_at":"2026-10-01T00:00:00Z","payload":{"run_id":"dddddddd-0000-4000-8000-000000000001","status":"QUEUED"}}

        - after_ms: 20
          text: |+
            id: e-0006
            event: run_started
            data: {"event_id":"e-0006","room_id":"11111111-1111-4111-8111-111111111111","event_type":"run_started","created_at":"2026-10-01T00:00:00Z","payload":{"run_id":"dddddddd-0000-4000-8000-000000000001","status":"RUNNING"}}

        - after_ms: 20
          text: |+
            id: e-0007
            event: user_message_created
            data: {"event_id":"e-0007","room_id":"11111111-1111-4111-8111-111111111111","event_type":"user_message_created","created_at":"2026-10-01T00:00:00Z","payload":{"message_id":"aaaaaaaa-0000-4000-8000-000000000001"}}

        - after_ms: 20
          text: |+
            id: e-0008
            event: assistant_message_started
            data: {"event_id":"e-0008","room_id":"11111111-1111-4111-8111-111111111111","event_type":"assistant_message_started","created_at":"2026-10-01T00:00:00Z","payload":{"run_id":"dddddddd-0000-4000-8000-000000000001","message_id":"bbbbbbbb-0000-4000-8000-000000000001"}}

        - after_ms: 20
          text: |+
            id: e-0009
            event: assistant_message_delta
            data: {"event_id":"e-0009","room_id":"11111111-1111-4111-8111-111111111111","event_type":"assistant_message_delta","created_at":"2026-10-01T00:00:00Z","payload":{"run_id":"dddddddd-0000-4000-8000-000000000001","message_id":"bbbbbbbb-0000-4000-8000-000000000001","chunk_type":"message_chunk","delta":"1 2 3 4 5 6","chunk_payload":{"content":"1 2 3 4 5 6"}}}

        - after_ms: 20
          text: |+
            id: e-0010
            event: assistant_message_delta
            data: {"event_id":"e-0010","room_id":"11111111-1111-4111-8111-111111111111","event_type":"assistant_message_delta","created_at":"2026-10-01T00:00:00Z","payload":{"run_id":"dddddddd-0000-4000-8000-000000000001","message_id":"bbbbbbbb-0000-4000-8000-000000000001","chunk_type":"message_chunk","delta":" 7 8 9 10 11 12","chunk_payload":{"content":" 7 8 9 10 11 12"}}}

        - after_ms: 20
          text: |+
            id: e-0011
            event: session_title_updated
            data: {"event_id":"e-0011","room_id":"11111111-1111-4111-8111-111111111111","event_type":"session_title_updated","created_at":"2026-10-01T00:00:00Z","payload":{"title":"Counting"}}

        - after_ms: 20
          text: |+
            id: e-0012
            event: assistant_message_delta
            data: {"event_id":"e-0012","room_id":"11111111-1111-4111-8111-111111111111","event_type":"assistant_message_delta","created_at":"2026-10-01T00:00:00Z","payload":{"run_id":"dddddddd-0000-4000-8000-000000000001","message_id":"bbbbbbbb-0000-4000-8000-000000000001","chunk_type":"message_chunk","delta":" 13 14 15 16 17 18","chunk_payload":{"content":" 13 14 15 16 17 18"}}}

        - after_ms: 20
          text: |+
            id: e-0013
            event: assistant_message_delta
            data: {"event_id":"e-0013","room_id":"11111111-1111-4111-8111-111111111111","event_type":"assistant_message_delta","created_at":"2026-10-01T00:00:00Z","payload":{"run_id":"dddddddd-0000-4000-8000-000000000001","message_id":"bbbbbbbb-0000-4000-8000-000000000001","chunk_type":"message_chunk","delta":" 19 20 21 22 23 24","chunk_payload":{"content":" 19 20 21 22 23 24"}}}

        - after_ms: 20
          text: |+
            id: e-0014
            event: assistant_message_delta
            data: {"event_id":"e-0014","room_id":"11111111-1111-4111-8111-111111111111","event_type":"assistant_message_delta","created_at":"2026-10-01T00:00:00Z","payload":{"run_id":"dddddddd-0000-4000-8000-000000000001","message_id":"bbbbbbbb-0000-4000-8000-000000000001","chunk_type":"message_chunk","delta":" 25 26 27 28 29 30","chunk_payload":{"content":" 25 26 27 28 29 30"}}}

        - after_ms: 20
          text: |+
            id: e-0015
            event: assistant_message_finished
            data: {"event_id":"e-0015","room_id":"11111111-1111-4111-8111-111111111111","event_type":"assistant_message_finished","created_at":"2026-10-01T00:00:00Z","payload":{"message_id":"bbbbbbbb-0000-4000-8000-000000000001","model_name":null}}

        - after_ms: 20
          text: |+
            id: e-0016
            event: run_completed
            data: {"event_id":"e-0016","room_id":"11111111-1111-4111-8111-111111111111","event_type":"run_completed","created_at":"2026-10-01T00:00:00Z","payload":{"run_id":"dddddddd-0000-4000-8000-000000000001","status":"COMPLETED"}}

        - after_ms: 20
          text: |+
            id: e-0017
            event: room_reset_required
            data: {"event_id":"e-0017","room_id":"11111111-1111-4111-8111-111111111111","event_type":"room_reset_required","created_at":"2026-10-01T00:00:00Z","payload":{"reason":"terminal_snapshot_available","status":"COMPLETED"}}

      end: finished
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        content-type: 'application/json'
      body: '{"client_run_id":"tab_22222222-0000-4000-8000-000000000001","client_message_id":"tab_22222222-0000-4000-8000-000000000001","agent_plan_mode_enabled":true,"input_payload":{"task_name":"chat","content":"Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:plain)","parent_message_id":null,"selected_model":["Default"],"references":[],"metadatas":{"html_content":"<p>Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:plain)</p>"},"page_info_list":[],"is_mobile":false,"agent_mode":false}}'
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"run_id":"dddddddd-0000-4000-8000-000000000001","status":"QUEUED"}'
      end: finished
