title: The key is accepted in x-api-key and as a bearer token
requirements: [CC-2]
apis: [messages]
stream: false
steps:
  - ask: { headers: { authorization: null, x-api-key: "${api_key}" } }
  - ask: { headers: { authorization: "Bearer ${api_key}" } }
