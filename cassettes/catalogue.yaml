tabtape: 1
title: The chat models, of which Tabbit lists 20 or more
provenance:
  reconstructed:
    source: github.com/Tin-fung/tabb2, github.com/trungking/tabbit-api, github.com/Cvencent/client2api, github.com/magpie-community/plugins
    guessed: [hidden]
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/proxy/v1/model_config/models?a=0&scene=chat
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: |-
        {"status":"success","models":[
        {"display_name":"Default","description":"A made-up catalogue row","icon":"https://example.com/icon.png","model_access_type":"free_unlimited","supports_images":true,"supports_tools":true,"support_thinking":false,"use_thinking":false,"display_multiplier":0,"display_label":"","sunset_soon":false,"sort_order":1,"created_at":"2026-06-01T00:00:00Z"},
        {"display_name":"DeepSeek-V4.1-Flash","description":"A made-up catalogue row","icon":"https://example.com/icon.png","model_access_type":"free_unlimited","supports_images":false,"supports_tools":true,"support_thinking":true,"use_thinking":true,"display_multiplier":0,"display_label":"","sunset_soon":false,"sort_order":2,"created_at":"2026-06-01T00:00:00Z"},
        {"display_name":"Example-2.5 Pro","description":"A made-up catalogue row","icon":"https://example.com/icon.png","model_access_type":"premium_only","supports_images":true,"supports_tools":true,"support_thinking":true,"use_thinking":true,"display_multiplier":1.5,"display_label":"","sunset_soon":false,"sort_order":3,"created_at":"2026-06-01T00:00:00Z"},
        {"display_name":"Example Lite","description":"A made-up catalogue row","icon":"https://example.com/icon.png","model_access_type":"free_metered","supports_images":true,"supports_tools":true,"support_thinking":false,"use_thinking":false,"display_multiplier":0.5,"display_label":"","sunset_soon":false,"sort_order":4,"created_at":"2026-06-01T00:00:00Z"},
        {"display_name":"示例/极速","description":"A made-up catalogue row","icon":"https://example.com/icon.png","model_access_type":"free_metered","supports_images":true,"supports_tools":true,"support_thinking":false,"use_thinking":false,"display_multiplier":0.2,"display_label":"","sunset_soon":false,"sort_order":5,"created_at":"2026-06-01T00:00:00Z"},
        {"display_name":"Example Hidden","description":"A made-up catalogue row","icon":"https://example.com/icon.png","model_access_type":"free_metered","supports_images":false,"supports_tools":true,"support_thinking":false,"use_thinking":false,"display_multiplier":1,"display_label":"","sunset_soon":false,"sort_order":6,"created_at":"2026-06-01T00:00:00Z","hidden":true}
        ]}
      end: finished
