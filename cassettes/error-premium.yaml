tabtape: 1
title: A premium model on a free account
provenance:
  reconstructed:
    source: github.com/magpie-community/plugins, github.com/2436136932/tabbit2api
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        content-type: 'application/json'
      body: '{"client_run_id":"tab_22222222-0000-4000-8000-000000000001","client_message_id":"tab_22222222-0000-4000-8000-000000000001","agent_plan_mode_enabled":true,"input_payload":{"task_name":"chat","content":"Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-premium)","parent_message_id":null,"selected_model":["Default"],"references":[],"metadatas":{"html_content":"<p>Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-premium)</p>"},"page_info_list":[],"is_mobile":false,"agent_mode":false}}'
    response:
      status: 403
      headers:
        content-type: 'application/json'
      body: '{"detail":{"message":"Model Example-2.5 Pro is available to premium users only.","details":{"code":492}}}'
      end: finished
