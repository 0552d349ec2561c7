tabtape: 1
title: The status, a claim, the status again and a second claim
provenance:
  reconstructed:
    source: github.com/magpie-community/plugins, github.com/luseabook/tabbit-protocol-pool, github.com/xianshengl487-star/dsh-connect-tabbit
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/api/commerce/activity/v1/sign-in/status?scene_codes=desktop_pet
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"sign_in_date":"2026-10-02","results":[{"scene_code":"desktop_pet","activity_open":true,"signed_today":false,"signed_days":1,"total_signed_days":1,"required_days":3,"can_adopt":false,"usage_reward_result":null,"pet_entitlement_result":"not_eligible","pet_entitlement_id":null}]}'
      end: finished
  - request:
      method: POST
      url: https://web.tabbit.ai/api/commerce/activity/v1/sign-in
      headers:
        content-type: 'application/json'
      body: '{"request_no":"55555555-0000-4000-8000-000000000001","scene_codes":["desktop_pet"]}'
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"sign_in_date":"2026-10-02","results":[{"scene_code":"desktop_pet","activity_open":true,"signed_today":true,"signed_days":2,"total_signed_days":2,"required_days":3,"can_adopt":false,"usage_reward_result":null,"pet_entitlement_result":"not_eligible","pet_entitlement_id":null,"sign_in_result":"success"}]}'
      end: finished
  - request:
      method: GET
      url: https://web.tabbit.ai/api/commerce/activity/v1/sign-in/status?scene_codes=desktop_pet
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"sign_in_date":"2026-10-02","results":[{"scene_code":"desktop_pet","activity_open":true,"signed_today":true,"signed_days":2,"total_signed_days":2,"required_days":3,"can_adopt":false,"usage_reward_result":null,"pet_entitlement_result":"not_eligible","pet_entitlement_id":null}]}'
      end: finished
  - request:
      method: POST
      url: https://web.tabbit.ai/api/commerce/activity/v1/sign-in
      headers:
        content-type: 'application/json'
      body: '{"request_no":"55555555-0000-4000-8000-000000000002","scene_codes":["desktop_pet"]}'
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"sign_in_date":"2026-10-02","results":[{"scene_code":"desktop_pet","activity_open":true,"signed_today":true,"signed_days":2,"total_signed_days":2,"required_days":3,"can_adopt":false,"usage_reward_result":null,"pet_entitlement_result":"not_eligible","pet_entitlement_id":null,"sign_in_result":"already_signed"}]}'
      end: finished
