title: The list has Anthropic's form too, and says that there is no next page
requirements: [CC-65]
apis: [messages]
stream: false
steps:
  - ask: { route: GET /v1/models }
    expect:
      body:
        has_more: false
        first_id: { $matches: . }
        last_id: { $matches: . }
        data:
          $each:
            type: model
            display_name: { $matches: . }
            created_at: { $matches: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$' }
            lifecycle: active
