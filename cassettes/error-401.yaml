tabtape: 1
title: No login, an expired one, or the wrong region
provenance:
  reconstructed:
    source: github.com/magpie-community/plugins, github.com/luseabook/tabbit-protocol-pool, github.com/trungking/tabbit-api
    guessed: [message, code]
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v3/chat/rooms/11111111-1111-4111-8111-111111111111/runs
      headers:
        content-type: 'application/json'
      body: '{"client_run_id":"tab_22222222-0000-4000-8000-000000000001","client_message_id":"tab_22222222-0000-4000-8000-000000000001","agent_plan_mode_enabled":true,"input_payload":{"task_name":"chat","content":"Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-401)","parent_message_id":null,"selected_model":["Default"],"references":[],"metadatas":{"html_content":"<p>Count from one to thirty in digits, separated by spaces, and write nothing else. (tape:error-401)</p>"},"page_info_list":[],"is_mobile":false,"agent_mode":false}}'
    response:
      status: 401
      headers:
        content-type: 'application/json'
        set-cookie: 'token=; Max-Age=0; Path=/; HttpOnly'
      body: '{"message":"请先登录","code":401}'
      end: finished
