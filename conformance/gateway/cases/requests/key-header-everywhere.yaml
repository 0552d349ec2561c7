title: The key is accepted in x-api-key on every API, alone or beside the bearer
requirements: [CC-2.1]
stream: false
steps:
  - ask: { headers: { authorization: null, x-api-key: "${api_key}" } }
  - ask: { headers: { x-api-key: "${api_key}" } }
