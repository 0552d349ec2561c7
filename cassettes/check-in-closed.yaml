tabtape: 1
title: The activity is closed
provenance:
  reconstructed:
    source: github.com/magpie-community/plugins, github.com/luseabook/tabbit-protocol-pool
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/api/commerce/activity/v1/sign-in/status?scene_codes=desktop_pet
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"sign_in_date":"2026-10-02","results":[{"scene_code":"desktop_pet","activity_open":false,"signed_today":false,"signed_days":1,"total_signed_days":1,"required_days":3,"can_adopt":false,"usage_reward_result":null,"pet_entitlement_result":"not_eligible","pet_entitlement_id":null}]}'
      end: finished
