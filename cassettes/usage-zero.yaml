tabtape: 1
title: None of the quota is used
provenance:
  reconstructed:
    source: github.com/misakano7545/tabbit2api-panel, github.com/magpie-community/plugins, github.com/Cvencent/client2api
    guessed: [remaining_reset_minutes, unused_reset_coupon_count, is_subscription]
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/api/commerce/quota/v1/usage?user_id=00000000-0000-4000-8000-000000000001
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"member_level":"standard","usage_percentage":"0.00%","current_cycle_start":"2026.10.01","current_cycle_end":"2026.10.08","remaining_reset_hours":"28.50","remaining_reset_minutes":1710,"unused_reset_coupon_count":0,"is_subscription":false}'
      end: finished
