title: The client's key is not sent on to Tabbit
requirements: [GW-1.1]
isolated: true
needs: [client_key]
steps:
  - ask: { route: GET /v1/models }
    expect: { outcome: { $not: open } }
  - expect: { key_sent_in: [] }
  - ask: { headers: { x-api-key: "${api_key}" } }
    expect: { outcome: { $not: open }, key_sent_in: [] }
