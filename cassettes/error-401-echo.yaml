tabtape: 1
title: A refusal that repeats the token
provenance:
  reconstructed:
    source: github.com/magpie-community/plugins, github.com/luseabook/tabbit-protocol-pool
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        cookie: 'token=xxxxxxxx1'
        content-type: 'application/json'
      body: '{"client_run_id":"tab_22222222-0000-4000-8000-000000000001","client_message_id":"tab_22222222-0000-4000-8000-000000000001","agent_plan_mode_enabled":true,"input_payload":{"task_name":"chat","content":"Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-401-echo)","parent_message_id":null,"selected_model":["Default"],"references":[],"metadatas":{"html_content":"<p>Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-401-echo)</p>"},"page_info_list":[],"is_mobile":false,"agent_mode":false}}'
    response:
      status: 401
      headers:
        content-type: 'text/plain; charset=utf-8'
      body: 'invalid bearer: xxxxxxxx1'
      end: finished
